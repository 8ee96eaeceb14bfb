// The socket on which the server says what to read again.

import { pauseBefore } from "../ui/backoff";
import { report } from "../ui/errors";
import { lockVault } from "../vault/keystore";
import { call, failedWith, isPassing } from "./api";
import { socketUrl } from "./site";

export const EVERYTHING = "*";
const SILENCE_MS = 90_000; // the server speaks at least once a minute
const RETRY_MS = 5000;

type Listener = (subjects: string[]) => void;
const listeners = new Set<Listener>();
const { body } = document; // locking the vault takes it out of the page
let state: "unused" | "opening" | "tried" = "unused";

function connect(attempt: number): void {
  const socket = new WebSocket(socketUrl("ws/hints"));
  let silence = setTimeout(lost, SILENCE_MS);

  function tell(subjects: string[]): void {
    state = "tried";
    for (const listener of listeners) listener(subjects);
  }

  function lost(): void {
    clearTimeout(silence);
    socket.onclose = socket.onmessage = null;
    socket.close();
    body.toggleAttribute("data-disconnected", attempt > 1);
    if (state === "opening") tell([EVERYTHING]);
    call("GET", "me/").catch((error) => void (failedWith(error, 403) && lockVault()));
    setTimeout(connect, pauseBefore(attempt), attempt + 1);
  }

  socket.onopen = () => {
    attempt = 0;
    body.removeAttribute("data-disconnected");
    tell([EVERYTHING]);
  };
  socket.onmessage = (event) => {
    clearTimeout(silence);
    silence = setTimeout(lost, SILENCE_MS);
    const subjects: string[] = JSON.parse(event.data);
    tell(subjects.length ? subjects : [EVERYTHING]); // a quiet minute, after which all is read again as a safety net
  };
  socket.onclose = lost;
}

/**
 * Runs `refresh` once hints are flowing, and again for each that `concerns` it, never twice at once.
 */
export function follow(
  concerns: (subject: string) => boolean,
  refresh: (subjects: Set<string>) => unknown,
): { again(): void; stop(): void } {
  let pending = new Set<string>();
  let isBusy = false;

  async function listener(subjects: string[]): Promise<void> {
    for (const subject of subjects) if (subject === EVERYTHING || concerns(subject)) pending.add(subject);
    if (isBusy) return;
    isBusy = true;
    while (pending.size && listeners.has(listener)) {
      const taken = pending;
      pending = new Set();
      try {
        await refresh(taken);
      } catch (error) {
        if (isPassing(error)) setTimeout(listener, RETRY_MS, [...taken]);
        else if (!failedWith(error, 403)) report(error); // after a sign-out, the socket's end deals with it
      }
    }
    isBusy = false;
  }

  listeners.add(listener);
  if (state === "tried") void listener([EVERYTHING]);
  if (state === "unused") {
    state = "opening";
    connect(0);
  }
  return { again: () => listener([EVERYTHING]), stop: () => listeners.delete(listener) };
}
