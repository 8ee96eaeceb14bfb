// The keys that a phone's keyboard lacks.

import type { Terminal } from "@xterm/xterm";
import { part } from "../ui/dom";

const KEYS: Record<string, string> = { escape: "\x1b", tab: "\t", backtab: "\x1b[Z", enter: "\r" };
const ARROWS: Record<string, string> = { up: "A", down: "B", right: "C", left: "D" };

export class KeyBar {
  private readonly ctrl: HTMLElement;

  constructor(bar: HTMLElement, terminal: Terminal) {
    this.ctrl = part(bar, "ctrl");
    // Focus stays in the terminal, so the keyboard stays up.
    bar.addEventListener("mousedown", (event) => event.preventDefault());
    this.ctrl.addEventListener("click", () => {
      this.ctrl.ariaPressed = String(this.ctrl.ariaPressed !== "true");
      terminal.focus();
    });
    for (const button of bar.querySelectorAll<HTMLElement>("[data-key]")) {
      const key = button.dataset.key ?? "";
      button.addEventListener("click", () => {
        const prefix = terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
        terminal.input(KEYS[key] ?? prefix + ARROWS[key]);
      });
    }
  }

  /** Ctrl applies to the next key, then lets go. */
  modify(data: string): string {
    if (this.ctrl.ariaPressed !== "true") return data;
    this.ctrl.ariaPressed = "false";
    if (/^[ @-_a-z]$/.test(data)) return String.fromCharCode(data.charCodeAt(0) & 0x1f);
    return data.replace(/^\x1b[[O]([A-D])$/, "\x1b[1;5$1");
  }
}
