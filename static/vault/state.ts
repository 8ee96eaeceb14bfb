// Whether this page has the vault's keys.

import { call } from "../app/api";
import { storageName, username } from "../app/site";
import { type Exported, Identity } from "../protocol/identity";
import { toast } from "../ui/errors";
import { dropKeys, lockVault, onUnlockElsewhere, storedKeys, storeKeys } from "./keystore";

const REPLACED = storageName("vault-replaced");

export interface Me {
  username: string;
  vault: { keys: string; wraps: string } | null;
}

let open: (vault: Identity) => void;
const opened = new Promise<Identity>((resolve) => {
  open = resolve;
});

export const whenUnlocked = (): Promise<Identity> => opened;

export const whoAmI = (): Promise<Me> => call("GET", "me/");

/** With `recheck`, it locks a vault that the server no longer has. Keys never come from the server's word. */
export async function unlocked({ recheck = false } = {}): Promise<Identity | null> {
  const stored = isSecureContext ? await storedKeys() : undefined;
  if (!stored) return null;
  if (stored.user !== username) return dropKeys().then(() => null);
  if (recheck && (await whoAmI()).vault?.keys !== stored.keys) {
    sessionStorage.setItem(REPLACED, "1");
    await lockVault();
  }
  open(new Identity(stored.keys, stored.sealing, stored.signing));
  return opened;
}

export async function keepUnlocked(exported: Exported): Promise<Identity> {
  const vault = await Identity.load(exported);
  await storeKeys({ user: username, ...vault });
  open(vault);
  return vault;
}

onUnlockElsewhere(unlocked);
if (sessionStorage.getItem(REPLACED)) {
  sessionStorage.removeItem(REPLACED);
  toast(
    "The server has another vault for you than this browser had. If you did not reset it, tell the operator.",
    "error",
  );
}
