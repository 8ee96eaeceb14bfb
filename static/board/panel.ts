// A terminal beside the board, to answer an agent and move on.

import { stayAboveKeyboard } from "../terminal/layout";
import { onAction, part } from "../ui/dom";
import type { MemberTerminal } from "./member-terminal";

export function wirePanel(board: HTMLElement): void {
  const panel = part(document, "panel");
  const terminalCode = () => import("./member-terminal"); // xterm.js is most of the page's weight
  let terminal: MemberTerminal | undefined;
  let current: HTMLElement | undefined;

  async function open(tile?: HTMLElement): Promise<void> {
    const before = current;
    terminal?.close();
    before?.removeAttribute("aria-current");
    [terminal, current, panel.hidden] = [undefined, tile, !tile];
    if (!tile) return before && part(before, "name").focus();
    tile.ariaCurrent = "true";
    const { MemberTerminal } = await terminalCode();
    if (current === tile) terminal ??= new MemberTerminal(panel, tile.dataset.id ?? "");
  }

  function next(): Promise<void> {
    const waiting = [...board.querySelectorAll<HTMLElement>("[data-group=attention] .tile")];
    return open(waiting[(waiting.indexOf(current as HTMLElement) + 1) % waiting.length]);
  }

  board.addEventListener("click", (event) => {
    const tile = (event.target as Element).closest(".tile-name")?.closest<HTMLElement>(".tile");
    if (!tile || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    void open(tile);
  });
  addEventListener("keydown", (event) => {
    const isTyping = (event.target as Element).closest("textarea, input, select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
    if (event.key === "Escape" && current) void open();
    if (event.key === "n") {
      event.preventDefault(); // or the terminal that it opens might get the letter
      void next();
    }
  });
  onAction(panel, { next, "close-panel": () => open() });
  stayAboveKeyboard(panel);
  setTimeout(terminalCode, 1000);
}
