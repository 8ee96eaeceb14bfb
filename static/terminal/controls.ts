// The toolbar's buttons and the keyboard shortcuts that do not go to the program.

import { part } from "../ui/dom";
import type { Chrome } from "./chrome";
import type { Layout } from "./layout";
import type { Screen } from "./screen";
import { Search } from "./search";

export function wireControls(root: HTMLElement, screen: Screen, layout: Layout, chrome: Chrome): void {
  const { terminal } = screen;
  const search = new Search(part(root, "search"), terminal);
  const menu = part(root, "menu");

  function copy(): void {
    const what = terminal.hasSelection() ? "the selection" : "the screen";
    navigator.clipboard.writeText(terminal.getSelection() || screen.visibleText()).then(
      () => chrome.notify(`Copied ${what}.`),
      () => chrome.notify("The browser did not allow copying. Allow clipboard access for this site."),
    );
    terminal.clearSelection();
  }

  function paste(): void {
    navigator.clipboard.readText().then(
      (text) => terminal.paste(text),
      () => chrome.notify("The browser did not allow pasting from a button. Use your keyboard's paste."),
    );
  }

  for (const [name, action] of Object.entries({ copy, paste })) {
    part(root, name).addEventListener("click", () => {
      menu.hidePopover();
      action();
    });
  }
  part(root, "open-search").addEventListener("click", () => search.open());
  part(root, "smaller").addEventListener("click", () => layout.zoom(-1));
  part(root, "larger").addEventListener("click", () => layout.zoom(1));
  part<HTMLInputElement>(root, "screen-reader").addEventListener("change", (event) => {
    terminal.options.screenReaderMode = (event.target as HTMLInputElement).checked;
  });

  function shortcut({ key, ctrlKey, shiftKey, metaKey }: KeyboardEvent): (() => void) | undefined {
    const letter = key.toLowerCase();
    if (letter === "f" && (metaKey || (ctrlKey && shiftKey))) return () => search.open();
    if (letter === "c" && ctrlKey && shiftKey) return copy;
    if (letter === "]" && ctrlKey) return () => part(root, "open-menu").focus(); // Tab belongs to the program
    return undefined;
  }

  terminal.attachCustomKeyEventHandler((event) => {
    const action = shortcut(event);
    if (action && event.type === "keydown") {
      event.preventDefault();
      action();
    }
    return !action;
  });
}
