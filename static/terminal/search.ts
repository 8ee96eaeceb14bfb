// The search bar.

import { SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { part } from "../ui/dom";

const decorations = {
  matchBackground: "#5c4a12",
  matchOverviewRuler: "#e8c36a",
  activeMatchBackground: "#9a5b00",
  activeMatchColorOverviewRuler: "#f7da8f",
};

export class Search {
  private readonly addon = new SearchAddon();
  private readonly input: HTMLInputElement;

  constructor(
    private readonly bar: HTMLElement,
    private readonly terminal: Terminal,
  ) {
    terminal.loadAddon(this.addon);
    this.input = part(bar, "query");
    this.addon.onDidChangeResults(({ resultIndex, resultCount }) => {
      const position = resultIndex < 0 ? `${resultCount}+` : `${resultIndex + 1} of ${resultCount}`;
      part(bar, "matches").textContent = resultCount ? position : this.input.value && "No matches";
    });
    // The newest output is at the bottom, so searching goes upwards.
    const older = () => this.addon.findPrevious(this.input.value, { decorations });
    const newer = () => this.addon.findNext(this.input.value, { decorations });
    this.input.addEventListener("input", older);
    part(bar, "older").addEventListener("click", older);
    part(bar, "newer").addEventListener("click", newer);
    part(bar, "close-search").addEventListener("click", () => this.close());
    bar.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target === this.input) (event.shiftKey ? newer : older)();
      if (event.key === "Escape") {
        event.preventDefault();
        this.close();
      }
    });
  }

  open(): void {
    this.bar.hidden = false;
    this.input.select();
    this.input.focus();
  }

  private close(): void {
    this.bar.hidden = true;
    this.addon.clearDecorations();
    this.terminal.focus();
  }
}
