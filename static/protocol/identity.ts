// The key pairs of a vault or a machine, and the two things done with them: sealing and signing.

import { Aes256Gcm, CipherSuite, DhkemP256HkdfSha256, HkdfSha256 } from "@hpke/core";
import {
  type Bytes,
  concat,
  context,
  fromBase64,
  fromJson,
  ProtocolError,
  packStored,
  toBase64,
  toJson,
  unpackStored,
  utf8,
} from "./encoding";

const POINT_SIZE = 65;
const SCALAR_SIZE = 32;
const ECDH = { name: "ECDH", namedCurve: "P-256" };
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const suite = new CipherSuite({ kem: new DhkemP256HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes256Gcm() });

type Id = string | number;

/** Both private keys and both public keys, as texts. It exists only while a vault is wrapped or unwrapped. */
export interface Exported {
  secret: string;
  keys: string;
}

export class Identity {
  constructor(
    readonly keys: string,
    readonly sealing: CryptoKey,
    readonly signing: CryptoKey,
  ) {}

  static async generate(): Promise<Exported> {
    const [scalars, points] = [[] as Bytes[], [] as Bytes[]];
    for (const _ of ["sealing", "signing"]) {
      const pair = await crypto.subtle.generateKey(ECDH, true, ["deriveBits"]);
      scalars.push(fromBase64((await crypto.subtle.exportKey("jwk", pair.privateKey)).d ?? "", SCALAR_SIZE));
      points.push(new Uint8Array(await crypto.subtle.exportKey("raw", pair.publicKey)));
    }
    return { secret: toBase64(concat(scalars)), keys: toBase64(concat(points)) };
  }

  /** Its private keys cannot be exported again. */
  static async load({ secret, keys }: Exported): Promise<Identity> {
    const scalars = fromBase64(secret, 2 * SCALAR_SIZE);
    const half = (index: number, algorithm: EcKeyImportParams, use: KeyUsage) => {
      const point = pointOf(keys, index);
      const [x, y] = [point.subarray(1, 1 + SCALAR_SIZE), point.subarray(1 + SCALAR_SIZE)].map(toBase64);
      const d = toBase64(scalars.subarray(index * SCALAR_SIZE, (index + 1) * SCALAR_SIZE));
      return crypto.subtle.importKey("jwk", { kty: "EC", crv: "P-256", x, y, d }, algorithm, false, [use]);
    };
    return new Identity(keys, await half(0, ECDH, "deriveBits"), await half(1, ECDSA, "sign"));
  }

  async sign(purpose: string, fields: object): Promise<string> {
    const payload = toJson(fields);
    const signature = await crypto.subtle.sign(ECDSA, this.signing, concat([utf8(context(purpose)), payload]));
    return packStored(payload, new Uint8Array(signature));
  }

  async unseal(sealed: string, purpose: string, ...ids: Id[]): Promise<Bytes> {
    const [data] = unpackStored(sealed, 1);
    // The library cannot work out the public half of a key that it may not export.
    const recipientKey = { privateKey: this.sealing, publicKey: await sealingKey(this.keys) };
    const recipient = { recipientKey, enc: data.slice(0, POINT_SIZE), info: utf8(context(purpose, ...ids)) };
    try {
      return new Uint8Array(await suite.open(recipient, data.slice(POINT_SIZE)));
    } catch {
      throw new ProtocolError("it was sealed to another key, or for something else");
    }
  }
}

const pointOf = (keys: string, index: number): Bytes =>
  fromBase64(keys, 2 * POINT_SIZE).slice(index * POINT_SIZE, (index + 1) * POINT_SIZE);

const publicKey = (point: Bytes, algorithm: EcKeyImportParams, uses: KeyUsage[]): Promise<CryptoKey> =>
  crypto.subtle.importKey("raw", point, algorithm, true, uses).catch(() => {
    throw new ProtocolError("a public key is not on the curve");
  });

const sealingKey = (keys: string) => publicKey(pointOf(keys, 0), ECDH, []);
const signingKey = (keys: string) => publicKey(pointOf(keys, 1), ECDSA, ["verify"]);

export const publicKeys = (keys: string): Promise<CryptoKey[]> => Promise.all([sealingKey(keys), signingKey(keys)]);

/** It says nothing of who sealed it, so it always travels inside a signed statement. */
export async function seal(keys: string, plaintext: Bytes, purpose: string, ...ids: Id[]): Promise<string> {
  const sender = { recipientPublicKey: await sealingKey(keys), info: utf8(context(purpose, ...ids)) };
  const { enc, ct } = await suite.seal(sender, plaintext);
  return packStored(concat([new Uint8Array(enc), new Uint8Array(ct)]));
}

/** What a statement says, unchecked: only for finding out whose keys should have signed it. */
export const claims = <T>(statement: string): T => fromJson<T>(unpackStored(statement, 2)[0]);

/** The statement's fields, if these keys signed it for this purpose and it says all that is expected. */
export async function verify<T extends object>(
  keys: string,
  purpose: string,
  statement: string,
  expected: Partial<T> = {},
): Promise<T> {
  const [payload, signature] = unpackStored(statement, 2);
  const signed = concat([utf8(context(purpose)), payload]);
  if (!(await crypto.subtle.verify(ECDSA, await signingKey(keys), signature, signed))) {
    throw new ProtocolError(`the ${purpose} statement is not signed by the expected key`);
  }
  const fields = fromJson<T>(payload);
  for (const name in expected) {
    if (fields[name] !== expected[name]) throw new ProtocolError(`the ${purpose} statement names another ${name}`);
  }
  return fields;
}
