// Guessing what keys will echo as, and settling the guesses against the host's output. No I/O.

const ERASE = "\x7f";
const PLAIN = /^(?:(?![\p{M}\p{C}])[ -\u052f]){1,16}$/u; // one cell each, and too short for a paste
const PROOF = /(?!x)[\p{L}\p{N}]/iu; // a password prompt may answer any key with a sign or an x
const MOST_KEYS = 64;
const FORGET_MS = 10_000; // by then a silent link counts as dead

interface Key {
  text: string;
  at: number;
  /** Keys share a line until a control key is pressed, or the program does something else than echo. */
  line: number;
}

/** What to draw: `text`, from `erased` cells before the caret. */
export interface Guess {
  erased: number;
  text: string;
}

function effectOf(keys: Key[]): Guess {
  let [erased, text] = [0, ""];
  for (const key of keys) {
    if (key.text !== ERASE) text += key.text;
    else if (text) text = text.slice(0, -1);
    else erased++;
  }
  return { erased, text };
}

export class Prediction {
  private keys: Key[] = [];
  private before = "";
  private hasPrompt = false;
  private line = 0;
  private firstLiveLine = 0;
  private echoing?: { line: number; cells: number };

  /** `before` is the text left of the caret. */
  typed(data: string, before: string, now: number): void {
    this.settle(before, now);
    if (data !== ERASE && !PLAIN.test(data)) this.line++;
    else this.keys.push(...Array.from(data, (text) => ({ text, at: now, line: this.line })));
    if (this.keys.length > MOST_KEYS) {
      this.keys = this.keys.slice(-MOST_KEYS);
      this.giveUp();
    }
  }

  settle(before: string, now: number): void {
    this.keys = this.keys.filter((key) => now - key.at < FORGET_MS);
    if (before === this.before) return;
    const echoed = this.takeEchoed(before);
    const line = echoed.at(-1)?.line;
    // On a bare line it is the kernel that echoes, and a password prompt may be about to stop it.
    const isStillBare = !this.hasPrompt && this.before.trim() !== "" && before.startsWith(this.before);
    this.before = before;
    if (line === undefined) {
      this.hasPrompt = before.trim() !== "" && !isStillBare;
      this.giveUp();
    } else if (line >= this.firstLiveLine && this.hasPrompt) {
      const { erased, text } = effectOf(echoed.filter((key) => key.line === line));
      if (this.echoing?.line === line) this.echoing.cells += text.length - erased;
      else this.echoing = PROOF.test(text) ? { line, cells: text.length } : undefined;
    }
  }

  /** Keys so far are never shown: a prompt may have taken them in silence. They stay, to be matched with late echoes. */
  giveUp(): void {
    this.firstLiveLine = ++this.line;
    this.echoing = undefined;
  }

  get isWaiting(): boolean {
    return this.keys.length > 0;
  }

  /** When the oldest key of the guess was pressed. */
  get since(): number | undefined {
    return this.shown[0]?.at;
  }

  get guess(): Guess | undefined {
    const guess = effectOf(this.shown);
    // What stood there before these keys may be the prompt, which they cannot erase.
    return this.shown.length && guess.erased <= (this.echoing?.cells ?? 0) ? guess : undefined;
  }

  private get shown(): Key[] {
    return this.keys.filter((key) => key.line === this.echoing?.line);
  }

  /** The earliest run of keys that explains the new text. Those before it had no echo. */
  private takeEchoed(before: string): Key[] {
    for (let start = 0; start < this.keys.length; start++) {
      for (let end = start + 1; end <= this.keys.length; end++) {
        const { erased, text } = effectOf(this.keys.slice(start, end));
        if (this.before.slice(0, Math.max(this.before.length - erased, 0)) + text === before) {
          return this.keys.splice(0, end).slice(start);
        }
      }
    }
    return [];
  }
}
