// The product's terminal, without a page around it, and all of its state that a person could notice.

import type { IBuffer, IBufferCell, Terminal } from "@xterm/xterm";
import { fromBase64 } from "../../static/protocol/encoding";
import { Screen } from "../../static/terminal/screen";

function describeCell(cell: IBufferCell): string {
  // Colour 1 of 16 and colour 1 of 256 are the same colour.
  const background = `${cell.isBgRGB()}${cell.getBgColor()}`;
  const marks = [cell.isInverse(), cell.isUnderline(), cell.isStrikethrough()].map(Boolean).join();
  const text = cell.getChars().trim();
  const ink = `${cell.isFgRGB()}${cell.getFgColor()}${[cell.isBold(), cell.isItalic(), cell.isDim()].map(Boolean)}`;
  return `${cell.getWidth()}${background}${marks}${text ? ink : ""}`;
}

function describeBuffer(buffer: IBuffer, cols: number) {
  const lines = Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row));
  return {
    text: lines.map((line) => line?.translateToString().trimEnd()),
    styles: lines.map((line) => {
      let hash = 0;
      for (let column = 0; column < cols; column++) {
        for (const c of describeCell(line?.getCell(column) as IBufferCell)) hash = (hash * 31 + c.charCodeAt(0)) | 0;
      }
      return hash;
    }),
    wrapped: lines.flatMap((line, row) => (line?.isWrapped ? [row] : [])),
  };
}

function describe({ buffer, cols, modes }: Terminal) {
  const { type, cursorX, cursorY } = buffer.active;
  const alternate = type === "alternate" ? describeBuffer(buffer.alternate, cols) : null;
  const cursor = [cursorY, cursorX];
  return { ...describeBuffer(buffer.normal, cols), alternate, cursor, ...modes, synchronizedOutputMode: null };
}

let screen: Screen | undefined;

/** `steps` are snapshots and output, in base64. One terminal is used again and again, as a viewer's is. */
async function play(steps: [kind: boolean | "gap", data: string][]) {
  screen ??= new Screen();
  let answers = "";
  const listener = screen.terminal.onData((data) => {
    answers += data.replace(/\x1b\[[IO]/g, "");
  });
  for (const [kind, data] of steps) {
    screen[kind ? "snapshot" : "output"]({ rows: 30, cols: 100 }, fromBase64(data), kind === "gap");
  }
  await screen.drained();
  listener.dispose();
  return { ...describe(screen.terminal), answers };
}

Object.assign(globalThis, { play, describe });
