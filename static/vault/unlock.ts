// The dialog that opens a vault: by passphrase, by passkey, or by recovery key with a new passphrase.

import { path } from "../app/site";
import type { Exported, Identity } from "../protocol/identity";
import { onAction, part } from "../ui/dom";
import { Cancelled } from "../ui/errors";
import { answerOf, openDialog } from "../ui/forms";
import { unwrapByPasskey } from "./passkey";
import { keepUnlocked, unlocked, whenUnlocked, whoAmI } from "./state";
import { fetchWraps, rewrap, unwrapByPassphrase, unwrapByRecoveryKey, wrapByPassphrase } from "./wraps";

function recover(): Promise<Exported> {
  return answerOf(openDialog("recover"), async (value) => {
    const wraps = await fetchWraps();
    const vault = await unwrapByRecoveryKey(wraps, value("recovery-key"));
    await rewrap(vault, { ...wraps, passphrase: await wrapByPassphrase(value, vault) });
    return vault;
  });
}

/** Asks even when the vault is unlocked, since unlocked keys cannot be exported to be wrapped anew. */
export async function askForSecret(title: string, closeWhen?: Promise<unknown>): Promise<Exported> {
  const { passkeys } = await fetchWraps();
  const dialog = openDialog("unlock", { title });
  part(dialog, "passkey").hidden = !passkeys.length;
  void closeWhen?.then(() => dialog.close());
  const recovered = new Promise<Exported>((resolve) => onAction(dialog, { recover: () => recover().then(resolve) }));
  const typed = answerOf(dialog, async (value) =>
    value("way") === "passkey"
      ? unwrapByPasskey(passkeys)
      : unwrapByPassphrase(await fetchWraps(), value("passphrase")),
  );
  return Promise.race([typed, recovered]).finally(() => dialog.close());
}

export async function needVault(): Promise<Identity> {
  const vault = await unlocked();
  if (vault) return vault;
  if (!(await whoAmI()).vault) {
    location.assign(path("welcome/"));
    throw new Cancelled();
  }
  return Promise.race([whenUnlocked(), askForSecret("Unlock your vault", whenUnlocked()).then(keepUnlocked)]);
}
