// Wrapping a vault with the secret that a passkey's PRF extension gives.

import { username } from "../app/site";
import { type Bytes, fromBase64, toBase64 } from "../protocol/encoding";
import type { Exported } from "../protocol/identity";
import { newSecret } from "../protocol/keys";
import { UserError } from "../ui/errors";
import { type PasskeyWrap, unwrap, wrap } from "./wraps";

const NO_PRF = "This passkey cannot unlock a vault: it lacks the PRF extension. Try another device or a security key.";

async function ask(request: Promise<Credential | null>): Promise<PublicKeyCredential> {
  const credential = await request.catch(() => null);
  if (!credential) throw new UserError("No passkey answered. Try again, or use your passphrase.");
  return credential as PublicKeyCredential;
}

function secretOf(credential: PublicKeyCredential): Bytes | undefined {
  const first = credential.getClientExtensionResults().prf?.results?.first;
  return first && new Uint8Array(first as ArrayBuffer);
}

// No server checks these ceremonies, so any challenge will do. The PRF's output is the proof.
async function evaluate(passkeys: Pick<PasskeyWrap, "id" | "salt">[]): Promise<[string, Bytes]> {
  const evalByCredential = Object.fromEntries(passkeys.map(({ id, salt }) => [id, { first: fromBase64(salt) }]));
  const publicKey: PublicKeyCredentialRequestOptions = {
    challenge: newSecret(),
    allowCredentials: passkeys.map(({ id }) => ({ type: "public-key", id: fromBase64(id) })),
    userVerification: "required",
    extensions: { prf: { evalByCredential } },
  };
  const credential = await ask(navigator.credentials.get({ publicKey }));
  const secret = secretOf(credential);
  if (!secret) throw new UserError(NO_PRF);
  return [credential.id, secret];
}

export async function wrapByPasskey(name: string, vault: Exported): Promise<PasskeyWrap> {
  const [salt, label] = [toBase64(newSecret()), `${username} (vault)`];
  const publicKey: PublicKeyCredentialCreationOptions = {
    challenge: newSecret(),
    rp: { name: "Shellboard" },
    user: { id: newSecret(), name: label, displayName: label }, // its own id, or it would replace a sign-in passkey
    pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { residentKey: "preferred", userVerification: "required" },
    extensions: { prf: { eval: { first: fromBase64(salt) } } },
  };
  const credential = await ask(navigator.credentials.create({ publicKey }));
  if (!credential.getClientExtensionResults().prf?.enabled) throw new UserError(NO_PRF);
  const secret = secretOf(credential) ?? (await evaluate([{ id: credential.id, salt }]))[1];
  return { id: credential.id, name, salt, box: await wrap(secret, vault) };
}

export async function unwrapByPasskey(passkeys: PasskeyWrap[]): Promise<Exported> {
  const [id, secret] = await evaluate(passkeys);
  return unwrap(secret, passkeys.find((passkey) => passkey.id === id)?.box ?? "", "That passkey does not fit.");
}
