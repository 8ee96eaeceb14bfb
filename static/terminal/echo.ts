// Predicted echo on a slow link. It lies over the terminal and never enters it, so a wrong guess leaves no trace.

import type { Terminal } from "@xterm/xterm";
import { element } from "../ui/dom";
import { Prediction } from "./prediction";

const SLOW_MS = 25; // on a faster link the true echo is as quick
const GRACE_MS = 400; // beyond two round trips, for a program that is slow to answer
const CURSOR_MODE = 25;

export class Echo {
  private readonly prediction = new Prediction();
  private readonly overlay = element("div");
  private roundTrip = 0;
  private cursorIsHidden = false;
  private timer?: number;

  constructor(private readonly terminal: Terminal) {
    this.overlay.className = "guess";
    this.overlay.ariaHidden = "true";
    for (const final of "hl") {
      terminal.parser.registerCsiHandler({ prefix: "?", final }, (modes) => {
        if (modes.includes(CURSOR_MODE)) this.cursorIsHidden = final === "l";
        return false;
      });
    }
    terminal.onWriteParsed(() => {
      if (!this.prediction.isWaiting || terminal.modes.synchronizedOutputMode) return;
      this.prediction.settle(this.caret().before, performance.now());
      this.draw();
    });
    terminal.onResize(() => this.clear());
  }

  measured(roundTrip: number): void {
    this.roundTrip = roundTrip;
  }

  typed(data: string): void {
    if (this.roundTrip < SLOW_MS) this.prediction.giveUp();
    else this.prediction.typed(data, this.caret().before, performance.now());
    this.draw();
  }

  clear(): void {
    this.prediction.giveUp();
    this.draw();
  }

  /** Some agents hide the cursor, and draw one inverse cell in its place. */
  private caret(): { row: number; column: number; before: string } {
    const { rows, cols, buffer } = this.terminal;
    const lineAt = (row: number) => buffer.active.getLine(buffer.active.baseY + row);
    const prompt = buffer.active.type === "alternate" ? ">" : ""; // a full-screen program needs none
    const at = (row: number, column: number) => ({
      row,
      column,
      before: prompt + (lineAt(row)?.translateToString(false, 0, column) ?? ""),
    });
    const cell = buffer.active.getNullCell();
    for (let row = rows - 1; this.cursorIsHidden && row >= 0; row--) {
      const line = lineAt(row);
      const inverse = Array.from({ length: cols }, (_, column) => Boolean(line?.getCell(column, cell)?.isInverse()));
      const column = inverse.indexOf(true);
      if (column >= 0 && column === inverse.lastIndexOf(true)) return at(row, column);
    }
    return at(buffer.active.cursorY, buffer.active.cursorX);
  }

  private draw(): void {
    const { overlay, terminal } = this;
    const { guess, since = 0 } = this.prediction;
    clearTimeout(this.timer);
    overlay.remove();
    const screen = terminal.element?.querySelector(".xterm-screen");
    if (!guess || !screen) return;
    this.timer = setTimeout(() => this.clear(), since + 2 * this.roundTrip + GRACE_MS - performance.now());
    const { row, column } = this.caret();
    const start = column - guess.erased;
    // Blanks cover what was erased, and the true cursor.
    const cells = Array.from(`${guess.text} `.padEnd(guess.erased + 1).slice(0, terminal.cols - start), (text, index) =>
      element(index < guess.text.length ? "u" : index === guess.text.length ? "b" : "span", text),
    );
    overlay.replaceChildren(...cells);
    const share = (count: number, of: number) => `${(100 * count) / of}%`;
    Object.assign(overlay.style, {
      left: share(start, terminal.cols),
      top: share(row, terminal.rows),
      width: share(cells.length, terminal.cols),
      height: share(1, terminal.rows),
      font: `${terminal.options.fontSize}px ${terminal.options.fontFamily}`,
      color: terminal.options.theme?.foreground,
      background: terminal.options.theme?.background,
    });
    screen.append(overlay);
  }
}
