// Typing with no pause. If some of it went astray, the rest would make another command, so it is not sent.

const PAUSE_MS = 1000;
const [CTRL_C, ENTER] = [3, 13];

export class Burst {
  /** Until the line is entered or given up, or they dismiss it. */
  needsChecking = false;
  private isCut = false;
  private lastKeyAt = 0;

  lose(): void {
    this.needsChecking = this.isCut = true;
  }

  /** They were told at once. */
  refuse(): void {
    this.isCut = true;
  }

  restart(): void {
    this.isCut = false;
  }

  pressed(keys: Uint8Array, now: number): void {
    if (now - this.lastKeyAt >= PAUSE_MS || (keys.length === 1 && keys[0] === CTRL_C)) this.restart();
    this.lastKeyAt = now;
  }

  admits(keys: Uint8Array): boolean {
    if (this.isCut || keys.at(-1) === ENTER || keys.at(-1) === CTRL_C) this.needsChecking = this.isCut;
    return !this.isCut;
  }
}
