// Flow control: the receipts that open the relay's window.

import type { Bytes } from "./encoding";
import { TAG_SIZE } from "./frames";

const ACK_EVERY = 32 * 1024;
const LEAST_COST = 512;

export class Receipts {
  private owed = 0;

  /** The tag to acknowledge, when one is due. A frame counts as what it unpacks to. */
  consumed(frame: Bytes): Bytes | null {
    this.owed += Math.max((frame[1] ?? 0) << 10, frame.length, LEAST_COST);
    if (this.owed < ACK_EVERY) return null;
    this.owed = 0;
    return frame.slice(-TAG_SIZE);
  }
}
