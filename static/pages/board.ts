// The home page.

import { call } from "../app/api";
import { wirePushSwitch } from "../app/push";
import { startShell } from "../app/shell";
import { path, storageName } from "../app/site";
import { hasStash } from "../app/stash";
import { Board } from "../board/board";
import { wireKeyboard } from "../board/keyboard";
import { manage } from "../board/manage";
import { wirePanel } from "../board/panel";
import { wirePeek } from "../board/peek";
import { setConsent } from "../board/sessions";
import { onAction, part } from "../ui/dom";
import { confirmThen } from "../ui/forms";

const VIEW = storageName("view");
const root = part(document, "board");

function showAs(view: string): void {
  localStorage.setItem(VIEW, view);
  root.dataset.view = view;
  for (const choice of root.querySelectorAll<HTMLInputElement>("[name=view]")) choice.checked = choice.value === view;
}

const idOf = (control: HTMLElement) => control.closest<HTMLElement>(".tile")?.dataset.id ?? "";

startShell();
if (hasStash()) location.replace(path("welcome/"));
showAs(localStorage.getItem(VIEW) ?? "board");
const board = new Board(root);
wirePeek(root);
wirePanel(root);
wirePushSwitch(part(root, "push"));
wireKeyboard(root);
onAction(root, {
  view: ({ value }) => showAs(value),
  manage: (button) => manage(idOf(button)),
  "turn-on": (button) => {
    const tile = board.tiles.get(idOf(button));
    return tile && setConsent(tile.session, "summaries", true);
  },
  "clean-up": () =>
    confirmThen("Clean up?", "All of your sessions that are over leave the board.", "Clean up", () =>
      call("DELETE", "sessions/"),
    ),
});
