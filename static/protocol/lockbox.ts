// Messages between two ends that share a secret which the server never sees.

import { type Bytes, context, fromJson, ProtocolError, packStored, toHex, toJson, unpackStored } from "./encoding";
import { hkdf, SECRET_SIZE } from "./keys";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const CODE_LENGTH = Math.ceil((SECRET_SIZE * 8) / 5);
const LOOK_ALIKES: Record<string, string> = { 0: "O", 1: "I", 8: "B" }; // digits that base32 leaves out

/** For a person to read out or type. */
export function toCode(secret: Bytes): string {
  const bits = Array.from(secret, (byte) => byte.toString(2).padStart(8, "0")).join("");
  const letters = (bits.match(/.{1,5}/g) ?? []).map((five) => LETTERS[Number.parseInt(five.padEnd(5, "0"), 2)]);
  return letters.join("").replace(/.{4}(?=.)/g, "$&-");
}

/** In either letter case, with any spaces and dashes. Null if it is not a code. */
export function fromCode(code: string): Bytes | null {
  const letters = [...code.toUpperCase().replace(/[\s\p{Pd}\p{Cf}]/gu, "")];
  const values = letters.map((letter) => LETTERS.indexOf(LOOK_ALIKES[letter] ?? letter));
  if (values.length !== CODE_LENGTH || values.includes(-1)) return null;
  const bits = values.map((value) => value.toString(2).padStart(5, "0")).join("");
  return Uint8Array.from(bits.match(/.{8}/g) ?? [], (eight) => Number.parseInt(eight, 2));
}

/** What the server files the exchange under. It does not give the secret away. */
export const handleOf = async (secret: Bytes, purpose: string): Promise<string> =>
  toHex((await hkdf(secret, new Uint8Array(), context(`${purpose}-handle`))).subarray(0, 16));

const keyOf = async (secret: Bytes, purpose: string, use: KeyUsage): Promise<CryptoKey> =>
  crypto.subtle.importKey("raw", await hkdf(secret, new Uint8Array(), context(purpose)), "AES-GCM", false, [use]);

export async function lock(secret: Bytes, purpose: string, fields: object): Promise<string> {
  const [iv, key] = [crypto.getRandomValues(new Uint8Array(12)), await keyOf(secret, purpose, "encrypt")];
  return packStored(iv, new Uint8Array(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, toJson(fields))));
}

export async function unlock<T>(secret: Bytes, purpose: string, box: string): Promise<T> {
  const [[iv, ciphertext], key] = [unpackStored(box, 2), await keyOf(secret, purpose, "decrypt")];
  try {
    return fromJson<T>(new Uint8Array(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, ciphertext)));
  } catch {
    throw new ProtocolError("it was not made with this secret");
  }
}
