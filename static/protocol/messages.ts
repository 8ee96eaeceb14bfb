// What the host and a viewer say inside sealed frames. The first byte is the message's type.

import { type Bytes, integerAt, ProtocolError } from "./encoding";

export const INPUT_CHUNK = 16 * 1024;
export const INPUT_WINDOW = 64 * 1024;
export const MAX_PASTE = 16 * 1024 * 1024;
export const MAX_SNAPSHOT = 4 * 1024 * 1024;
export const [NOTHING_YET, PICTURE_FIRST] = [-1, -2]; // in SYNC, in place of an offset
const MAX_ROWS = 300;
const MAX_COLS = 600;

export const Down = {
  OUTPUT: 1,
  SNAPSHOT_PART: 2,
  SNAPSHOT: 3,
  FOLLOW: 4,
  STATE: 5,
  PONG: 6,
  INPUT_DONE: 7,
  PICTURE: 8,
  ASK_AGAIN: 9,
} as const;

export const Up = {
  INTRODUCE: 32,
  SYNC: 33,
  PING: 34,
  INPUT: 48,
  RESIZE: 49,
  TAKE: 50,
  RELEASE: 51,
  INTERRUPT: 52,
  KILL: 53,
} as const;

export interface Size {
  rows: number;
  cols: number;
}

export const clampedSize = (rows: number, cols: number): Size => ({
  rows: Math.min(Math.max(rows, 2), MAX_ROWS),
  cols: Math.min(Math.max(cols, 2), MAX_COLS),
});

export const sameSize = (a: Size, b: Size): boolean => a.rows === b.rows && a.cols === b.cols;

/** The fields of OUTPUT and of a snapshot's parts. */
export function positioned(message: Bytes): { offset: number; size: Size; data: Bytes } {
  const size = { rows: integerAt(message, 9, 2), cols: integerAt(message, 11, 2) };
  if (!sameSize(size, clampedSize(size.rows, size.cols))) throw new ProtocolError("a terminal size is out of range");
  return { offset: integerAt(message, 1, 8), size, data: message.subarray(13) };
}
