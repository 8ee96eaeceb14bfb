// The home page.

import { call } from "../app/api";
import { startShell } from "../app/shell";
import { path, storageName } from "../app/site";
import { hasStash } from "../app/stash";
import { Board } from "../board/board";
import { wireKeyboard } from "../board/keyboard";
import { manage } from "../board/manage";
import { onAction, part } from "../ui/dom";
import { confirmThen } from "../ui/forms";

const VIEW = storageName("view");
const root = part(document, "board");

function showAs(view: string): void {
  localStorage.setItem(VIEW, view);
  root.dataset.view = view;
  for (const choice of root.querySelectorAll<HTMLInputElement>("[name=view]")) choice.checked = choice.value === view;
}

startShell();
if (hasStash()) location.replace(path("welcome/"));
showAs(localStorage.getItem(VIEW) ?? "board");
new Board(root);
wireKeyboard(root);
onAction(root, {
  view: ({ value }) => showAs(value),
  manage: (button) => manage(button.closest<HTMLElement>(".tile")?.dataset.id ?? ""),
  "clean-up": () =>
    confirmThen("Clean up?", "All of your sessions that are over leave the board.", "Clean up", () =>
      call("DELETE", "sessions/"),
    ),
});
