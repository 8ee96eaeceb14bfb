// The Vault page: its passphrase, recovery key and passkeys, and the reset.

import { call } from "../app/api";
import { startShell } from "../app/shell";
import { path } from "../app/site";
import { fill, instance, onAction, part } from "../ui/dom";
import { report, toast, UserError } from "../ui/errors";
import { answerOf, confirmThen, openDialog } from "../ui/forms";
import { dropKeys } from "../vault/keystore";
import { wrapByPasskey } from "../vault/passkey";
import { newRecoveryKey } from "../vault/recovery-key";
import { askForSecret, needVault } from "../vault/unlock";
import { fetchWraps, rewrap, saveWraps, wrapByPassphrase } from "../vault/wraps";

const CONFIRM = "First, open your vault";

async function showPasskeys(): Promise<void> {
  const rows = (await fetchWraps()).passkeys.map(({ id, name }) => {
    const row = instance("passkey");
    fill(row, { name });
    Object.assign(part(row, "remove"), { value: id, ariaLabel: `Remove ${name}` });
    return row;
  });
  part(document, "passkeys").replaceChildren(...rows);
}

startShell();
showPasskeys().catch(report);
onAction(part(document, "settings"), {
  async passphrase() {
    const vault = await askForSecret(CONFIRM);
    await answerOf(openDialog("new-passphrase"), async (value) => {
      const passphrase = await wrapByPassphrase(value, vault);
      await rewrap(vault, { ...(await fetchWraps()), passphrase });
    });
    toast("Your passphrase is changed.");
  },

  async "recovery-key"() {
    const vault = await askForSecret(CONFIRM);
    const dialog = openDialog("steps");
    await newRecoveryKey(vault, async (recovery) => rewrap(vault, { ...(await fetchWraps()), recovery }));
    dialog.close();
    toast("Your recovery key is replaced.");
  },

  async "add-passkey"() {
    const vault = await askForSecret(CONFIRM);
    await answerOf(openDialog("new-passkey"), async (value) => {
      const passkey = await wrapByPasskey(value("name").trim() || "Passkey", vault);
      const wraps = await fetchWraps();
      await rewrap(vault, { ...wraps, passkeys: [...wraps.passkeys, passkey] });
    });
    await showPasskeys();
  },

  async "remove-passkey"({ value }) {
    const vault = await needVault();
    await confirmThen("Remove this passkey?", "It will no longer unlock your vault.", "Remove", async () => {
      const wraps = await fetchWraps();
      await saveWraps(vault, { ...wraps, passkeys: wraps.passkeys.filter(({ id }) => id !== value) });
    });
    await showPasskeys();
  },

  reset: () =>
    answerOf(openDialog("reset"), async (value) => {
      if (value("word").trim().toLowerCase() !== "reset") throw new UserError("Type the word reset to go on.");
      await dropKeys(); // first, or tabs would take the reset for a swapped vault
      await call("DELETE", "vault/");
      location.assign(path("welcome/"));
    }),
});
