// The highest counter that this browser has seen of each thing, so that the server cannot take it back.

import { ProtocolError } from "../protocol/encoding";
import { storageName } from "./site";

const PREFIX = storageName("highest/1/");
const KEPT_MS = 90 * 24 * 3600 * 1000;

interface Seen {
  counter: number;
  mark: string;
  at: number;
}

export const highest = (name: string): Seen | null => JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");

export function refuseOlder(name: string, counter: number, mark = ""): void {
  const seen = highest(name);
  if (!(counter >= (seen?.counter ?? 0))) throw new ProtocolError("it is older than one that this browser has seen");
  if (seen?.counter !== counter || seen.mark !== mark || Date.now() - seen.at > KEPT_MS / 10) {
    localStorage.setItem(PREFIX + name, JSON.stringify({ counter, mark, at: Date.now() }));
  }
}

export function forgetUnused(): void {
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
    if (Date.now() - (highest(key.slice(PREFIX.length))?.at ?? 0) > KEPT_MS) localStorage.removeItem(key);
  }
}
