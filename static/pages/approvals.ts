// The approvals inbox, and the history below it.

import { all, call, isPassing } from "../app/api";
import { follow } from "../app/hints";
import { wirePushSwitch } from "../app/push";
import { startShell } from "../app/shell";
import { draftView } from "../approvals/draft-view";
import { type DraftRow, openDraft } from "../approvals/drafts";
import type { Identity } from "../protocol/identity";
import { element, onAction, part, place } from "../ui/dom";
import { describe } from "../ui/errors";
import { unlocked, whenUnlocked } from "../vault/state";
import { needVault } from "../vault/unlock";

const HISTORY_STEP = 20;
const SETTLE_MS = 500;
const root = part(document, "inbox");
let views = new Map<string, Promise<HTMLElement>>();
let historyLength = HISTORY_STEP;
let hasLoaded = false;

async function viewOf(vault: Identity, row: DraftRow, name: string): Promise<HTMLElement> {
  try {
    return await draftView(vault, await openDraft(vault, row));
  } catch (error) {
    views.delete(name); // the next refresh tries again
    if (isPassing(error)) throw error;
    return Object.assign(element("p", describe(error)), { className: "banner error" });
  }
}

async function refresh(vault: Identity): Promise<void> {
  const [open, history] = await Promise.all([
    all<DraftRow>("drafts/", [["open", "true"]]),
    call<{ results: DraftRow[]; next: string | null }>("GET", `drafts/?open=false&limit=${historyLength}`),
  ]);
  const before = views;
  views = new Map();
  const show = (rows: DraftRow[]) =>
    Promise.all(
      rows.map((row) => {
        const name = JSON.stringify([
          row.id,
          row.state,
          row.is_open,
          row.decisions.length,
          row.runs.map(({ state }) => state),
        ]);
        return views.set(name, before.get(name) ?? viewOf(vault, row, name)).get(name) as Promise<HTMLElement>;
      }),
    );
  open.reverse(); // the oldest first, so that a new one moves nothing under a finger
  const over = history.results.filter(({ id }) => !open.some((row) => row.id === id));
  const [waiting, past] = await Promise.all([show(open), show(over)]);
  const tops = new Map(waiting.map((view) => [view, view.isConnected ? view.offsetTop : null]));
  place(part(root, "open"), waiting);
  place(part(root, "history"), past);
  for (const [view, top] of tops) if (top !== null && top !== view.offsetTop) holdStill(view);
  part(root, "empty").hidden = open.length > 0;
  part(root, "past").hidden = !over.length;
  part(root, "more").hidden = !history.next || historyLength >= 1000;
  const pending = open.filter(({ state }) => state === "pending").length;
  document.title = `${pending ? `(${pending}) ` : ""}Approvals · Shellboard`;
  if (!hasLoaded) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  hasLoaded = true;
}

/** One that has just moved may be under a click that was meant for another. */
function holdStill(view: HTMLElement): void {
  const buttons = [...view.querySelectorAll<HTMLButtonElement>("form button")];
  for (const button of buttons) button.disabled = true;
  setTimeout(() => {
    for (const button of buttons) button.disabled = false;
  }, SETTLE_MS);
}

startShell();
wirePushSwitch(part(root, "push"));
void unlocked().then((vault) => {
  part(root, "locked").hidden = vault !== null;
  if (!vault && location.hash) needVault().catch(() => {}); // they came by a link, to decide
});
void whenUnlocked().then((vault) => {
  part(root, "locked").hidden = true;
  const { again } = follow(
    (subject) => subject === "drafts",
    () => refresh(vault),
  );
  onAction(root, {
    more() {
      historyLength += HISTORY_STEP;
      again();
    },
  });
});
