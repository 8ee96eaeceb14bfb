// xterm.js, made to agree with the host's emulator and never to answer for it.

import { type IUnicodeVersionProvider, Terminal } from "@xterm/xterm";
import { type Bytes, utf8 } from "../protocol/encoding";
import { type Size, sameSize } from "../protocol/messages";
import widthRuns from "./widths.json";

export const FONT_FAMILY = 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", "Liberation Mono", monospace';
export const LINE_HEIGHT = 1.15;

// Cancel any half sequence and reset. xterm.js keeps a hidden cursor and newline mode through a reset.
const RESET = "\x18\x1bc\x1b[?25h\x1b[20l";
const SOFT_RESET = "\x1b[?47l\x1b[!p\x1b[?1000l\x1b[?1006l\x1b[20l\x1b[0 q\x1b]8;;\x07";
const GAP_LINE = "\r\n\x1b[J\x1b[7m Output was skipped here \x1b[m\r";
const QUERIES = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
];
const COLOUR_COMMANDS = [4, 10, 11, 12];

// The foreground and background are those that the host reports to programs.
const THEME = {
  foreground: "#e4e7ec",
  background: "#0f1115",
  cursor: "#e4e7ec",
  selectionBackground: "#4f56d399",
  black: "#252932",
  red: "#f2777a",
  green: "#7ccf8a",
  yellow: "#e8c36a",
  blue: "#79a6f6",
  magenta: "#cf95f0",
  cyan: "#62cbd4",
  white: "#c9ced6",
  brightBlack: "#818a99",
  brightRed: "#ff9a9c",
  brightGreen: "#9be5a7",
  brightYellow: "#f7da8f",
  brightBlue: "#a0c1ff",
  brightMagenta: "#e2b6fb",
  brightCyan: "#8fe1e8",
  brightWhite: "#ffffff",
};

function hostWidths(): IUnicodeVersionProvider {
  const widths = new Uint8Array(0x110000);
  let start = 0;
  for (const [length = 0, width = 1] of widthRuns) {
    widths.fill(width, start, start + length);
    start += length;
  }
  const wcwidth = (codepoint: number) => (widths[codepoint] ?? 1) as 0 | 1 | 2;
  return {
    version: "host",
    wcwidth,
    // xterm.js packs a width in bits 1 and 2, and "joins the cell before" in bit 0.
    charProperties: (codepoint, preceding) => wcwidth(codepoint) << 1 || (preceding & 0b110) | 1,
  };
}

export class Screen {
  readonly terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT_FAMILY,
    lineHeight: LINE_HEIGHT,
    scrollback: 10_000,
    logLevel: "off",
    macOptionClickForcesSelection: true,
    theme: THEME,
  });
  private size: Size = { rows: this.terminal.rows, cols: this.terminal.cols };

  constructor() {
    const { parser, unicode } = this.terminal;
    unicode.register(hostWidths());
    unicode.activeVersion = "host";
    for (const query of QUERIES) parser.registerCsiHandler(query, () => true);
    for (const command of COLOUR_COMMANDS) parser.registerOscHandler(command, () => true);
    parser.registerDcsHandler({ intermediates: "$", final: "q" }, () => true);
  }

  /** Everything goes through xterm.js's one queue, so old output never lands after a resize or a reset. */
  output(size: Size, data: Bytes): void {
    if (!sameSize(size, this.size)) {
      this.size = size;
      this.terminal.write("", () => this.terminal.resize(size.cols, size.rows));
    }
    this.terminal.write(data);
  }

  /** After a gap, what was already shown stays in the scrollback, above a line that marks it. */
  snapshot(size: Size, data: Bytes, afterGap = false): void {
    this.output(size, utf8(afterGap ? "\x18" : RESET));
    if (afterGap) {
      const tabStops = "\x1b[8C\x1bH".repeat(Math.floor((size.cols - 1) / 8));
      this.output(size, utf8(`${SOFT_RESET}${GAP_LINE}${"\n".repeat(size.rows)}\x1b[H\x1b[3g${tabStops}\x1b[H`));
    }
    this.output(size, data);
  }

  drained(): Promise<void> {
    return new Promise((resolve) => this.terminal.write("", resolve));
  }

  visibleText(): string {
    const buffer = this.terminal.buffer.active;
    let text = "";
    for (let row = 0; row < this.terminal.rows; row++) {
      const line = buffer.getLine(buffer.viewportY + row);
      text += (row && !line?.isWrapped ? "\n" : "") + (line?.translateToString(true) ?? "");
    }
    return text.trimEnd();
  }
}
