// What every signed-in page does: it shows whether the vault is open, and keeps an admin's rosters current.

import { reconcileRosters } from "../team/reconcile";
import { onAction, part } from "../ui/dom";
import { lockVault } from "../vault/keystore";
import { unlocked, whenUnlocked } from "../vault/state";
import { needVault } from "../vault/unlock";
import { call } from "./api";
import { forgetUnused } from "./highest";
import { follow } from "./hints";
import { path } from "./site";

const { body } = document; // locking the vault takes it out of the page

export function startShell(): void {
  if (!isSecureContext) {
    part(document, "insecure").hidden = false;
    throw new Error("WebCrypto needs HTTPS or localhost");
  }
  onAction(body, { lock: lockVault, unlock: needVault });
  void unlocked().then((vault) => (body.dataset.vault ??= vault ? "unlocked" : "locked"));
  void whenUnlocked().then((vault) => {
    body.dataset.vault = "unlocked";
    follow(
      (subject) => subject === "teams",
      () => reconcileRosters(vault),
    );
  });
  follow(
    () => false,
    () => unlocked({ recheck: true }),
  );
  const waiting = document.querySelector("[data-part=waiting]");
  if (waiting) {
    follow(
      (subject) => subject === "drafts",
      async () => {
        waiting.textContent = String((await call<{ count: number }>("GET", "drafts/waiting/")).count || "");
      },
    );
  }
  forgetUnused();
}

/** Keeps the server-rendered part of a page current. */
export function keepRendered(concerns: (subject: string) => boolean, after = () => {}): void {
  let shown = part(document, "rendered").innerHTML;
  follow(concerns, async () => {
    const response = await fetch(location.pathname).catch(() => null);
    if (response?.status === 404) location.assign(path(""));
    if (!response?.ok || response.redirected) return;
    const fresh = part(new DOMParser().parseFromString(await response.text(), "text/html"), "rendered");
    if (fresh.innerHTML === shown) return;
    shown = fresh.innerHTML;
    part(document, "rendered").replaceWith(fresh);
    after();
  });
}
