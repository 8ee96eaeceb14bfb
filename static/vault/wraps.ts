// A vault's private keys, wrapped by a passphrase, by a recovery key and by passkeys.

import { call } from "../app/api";
import { refuseOlder } from "../app/highest";
import { username } from "../app/site";
import { type Bytes, fromBase64, ProtocolError, toBase64 } from "../protocol/encoding";
import { type Exported, Identity, verify } from "../protocol/identity";
import { newSecret } from "../protocol/keys";
import { fromCode, lock, unlock } from "../protocol/lockbox";
import { UserError } from "../ui/errors";
import type { Values } from "../ui/forms";
import { whoAmI } from "./state";

const SHORTEST_PASSPHRASE = 12;
const ARGON2 = { memory: 64 * 1024, passes: 3, lanes: 4 }; // RFC 9106's choice for little memory, in KiB

export interface PasskeyWrap {
  id: string;
  name: string;
  salt: string;
  box: string;
}

export interface Wraps {
  user: string;
  number: number;
  passphrase: typeof ARGON2 & { salt: string; box: string };
  recovery: string;
  passkeys: PasskeyWrap[];
}

export const wrap = (key: Bytes, vault: Exported): Promise<string> => lock(key, "vault-wrap", vault);

export const unwrap = (key: Bytes, box: string, refusal: string): Promise<Exported> =>
  unlock<Exported>(key, "vault-wrap", box).catch((error) => {
    throw error instanceof ProtocolError ? new UserError(refusal) : error;
  });

async function stretch(passphrase: string, salt: string, cost: typeof ARGON2): Promise<Bytes> {
  const { argon2id } = await import("./argon2");
  const key = await argon2id({
    password: passphrase.normalize("NFKC").trim(), // as another keyboard might type it
    salt: fromBase64(salt),
    memorySize: cost.memory,
    iterations: cost.passes,
    parallelism: cost.lanes,
    hashLength: 32,
    outputType: "binary",
  });
  return new Uint8Array(key);
}

/** From a form's `passphrase` and `again`. */
export async function wrapByPassphrase(value: Values, vault: Exported): Promise<Wraps["passphrase"]> {
  const [passphrase, salt] = [value("passphrase").trim(), toBase64(newSecret())];
  if (passphrase.length < SHORTEST_PASSPHRASE) {
    throw new UserError(`A passphrase needs ${SHORTEST_PASSPHRASE} characters or more. A few random words are best.`);
  }
  if (passphrase !== value("again").trim()) throw new UserError("The two passphrases differ. Type them again.");
  return { ...ARGON2, salt, box: await wrap(await stretch(passphrase, salt, ARGON2), vault) };
}

export async function unwrapByPassphrase({ passphrase }: Wraps, typed: string): Promise<Exported> {
  if (!typed.trim()) throw new UserError("Type your vault's passphrase.");
  const refusal = "That is not your vault's passphrase. It is not the password that you sign in with.";
  return unwrap(await stretch(typed, passphrase.salt, passphrase), passphrase.box, refusal);
}

export function unwrapByRecoveryKey({ recovery }: Wraps, typed: string): Promise<Exported> {
  const key = fromCode(typed);
  if (!key) throw new UserError("A recovery key has 26 letters and digits, in groups of four. Check what you typed.");
  return unwrap(key, recovery, "That is not this vault's recovery key.");
}

/** A false vault from the server gains it nothing: only the true one opens with the person's secrets. */
export async function fetchWraps(): Promise<Wraps> {
  const { vault } = await whoAmI();
  if (!vault) throw new UserError("You have no vault. Create one on the Vault page.");
  const wraps = await verify<Wraps>(vault.keys, "vault", vault.wraps, { user: username });
  refuseOlder(`vault/${vault.keys}`, wraps.number);
  return wraps;
}

export async function saveWraps(vault: Identity, wraps: Wraps): Promise<void> {
  const number = wraps.number + 1;
  const signed = await vault.sign("vault", { ...wraps, number });
  await call(number === 1 ? "POST" : "PUT", "vault/", { keys: vault.keys, wraps: signed });
  refuseOlder(`vault/${vault.keys}`, number);
}

export const rewrap = async (vault: Exported, wraps: Wraps): Promise<void> =>
  saveWraps(await Identity.load(vault), wraps);
