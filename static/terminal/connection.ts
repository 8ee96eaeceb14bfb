// A session's socket, kept up: it notices silence, reconnects, and resumes from its offset.

import type { SessionKeys } from "../protocol/keys";
import type { Size } from "../protocol/messages";
import { Goodbye } from "../protocol/packets";
import { type Display, Viewer } from "../protocol/viewer";
import { pauseBefore } from "../ui/backoff";

const PING_MS = 2000;
// Counted in pings, not by the clock: a background tab's timers are slowed, and that is no silence.
const SILENT_PINGS = 5;
const SILENT_PINGS_WHILE_WAITING = 15;
const PASSING = ["host_left", "protocol", "rotating"];

export interface Watcher extends Display {
  preferredSize(): Size;
  reconnecting(keysInDoubt: boolean): void;
  finished(exitCode: number | null): void;
  refused(goodbye: Goodbye): void;
}

export class Connection {
  /** The viewer of the socket that is open now. */
  viewer?: Viewer;
  private socket?: WebSocket;
  private offset: number | null = null;
  private attempts = 0;
  private silentPings = 0;
  private retry?: number;
  private readonly heartbeat = setInterval(() => this.beat(), PING_MS);

  constructor(
    private readonly url: string,
    private readonly keys: SessionKeys,
    private readonly name: string,
    private readonly watcher: Watcher,
  ) {
    this.connect();
  }

  close(): void {
    clearInterval(this.heartbeat);
    clearTimeout(this.retry);
    this.hangUp();
  }

  private connect(): void {
    const socket = new WebSocket(this.url);
    socket.binaryType = "arraybuffer";
    this.socket = socket;
    this.silentPings = 0;
    let inbox = Promise.resolve();
    const inOrder = (job: () => unknown) => {
      inbox = inbox
        .then(async () => void (socket === this.socket && (await job())))
        .catch((error) => void (socket === this.socket && this.lost(error)));
    };
    socket.onopen = () => {
      const send = (data: BufferSource) => socket.readyState === WebSocket.OPEN && socket.send(data);
      this.viewer = new Viewer(this.keys, send, this.watcher, this.name, this.watcher.preferredSize(), this.offset);
    };
    socket.onmessage = (event) => {
      this.silentPings = 0;
      inOrder(() => this.receive(new Uint8Array(event.data)));
    };
    socket.onclose = () => inOrder(() => this.lost());
    this.settled = () => inbox;
  }

  /** Resolves when no packet of the last socket is still being opened. */
  private settled = (): Promise<void> => Promise.resolve();

  private async receive(data: Uint8Array<ArrayBuffer>): Promise<void> {
    const viewer = this.viewer;
    if (!viewer) return;
    await viewer.receive(data);
    this.offset = viewer.offset;
    if (viewer.state) this.attempts = 0;
    if (viewer.finished) {
      this.close();
      this.watcher.finished(viewer.state?.exit_code ?? null);
    }
  }

  private beat(): void {
    if (!this.socket) return;
    if (++this.silentPings > (this.viewer?.state ? SILENT_PINGS : SILENT_PINGS_WHILE_WAITING)) this.lost();
    else this.viewer?.ping();
  }

  private lost(error?: unknown): void {
    if (error instanceof Goodbye && !PASSING.includes(error.reason)) {
      this.close();
      if (error.reason === "ended") this.watcher.finished(error.exitCode);
      else this.watcher.refused(error);
      return;
    }
    const keysInDoubt = Boolean(this.viewer?.keysInDoubt);
    this.hangUp();
    this.watcher.reconnecting(keysInDoubt);
    this.retry = setTimeout(() => this.settled().then(() => this.connect()), pauseBefore(this.attempts++));
  }

  private hangUp(): void {
    this.socket?.close();
    this.socket = this.viewer = undefined;
  }
}
