// A session's secrets, and every key and token derived from them.

import { type Bytes, concat, utf8, VERSION } from "./encoding";

export const SECRET_SIZE = 16;

export const newSecret = (): Bytes => crypto.getRandomValues(new Uint8Array(SECRET_SIZE));

export async function hkdf(secret: Bytes, salt: Bytes, info: string): Promise<Bytes> {
  const key = await crypto.subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
  const parameters = { name: "HKDF", hash: "SHA-256", salt, info: utf8(info) };
  return new Uint8Array(await crypto.subtle.deriveBits(parameters, key, 256));
}

export class SessionKeys {
  constructor(
    readonly sessionId: string,
    readonly readKey: Bytes,
    readonly writeSecret: Bytes | null,
  ) {}

  viewOnly(): SessionKeys {
    return new SessionKeys(this.sessionId, this.readKey, null);
  }

  /** What a viewer shows the relay. It opens no frame. */
  relayToken(): Promise<Bytes> {
    return this.derive(this.writeSecret ?? this.readKey, "relay", new Uint8Array());
  }

  broadcastKey(epoch: number, stream: Bytes): Promise<Bytes> {
    return this.derive(this.readKey, `broadcast/${epoch}`, stream);
  }

  directKey(epoch: number, nonce: Bytes, challenge: Bytes): Promise<Bytes> {
    return this.derive(this.readKey, `direct/${epoch}`, concat([nonce, challenge]));
  }

  /** From the write secret where there is one, so a view link cannot seal input. */
  upstreamKey(epoch: number, nonce: Bytes, challenge: Bytes): Promise<Bytes> {
    return this.derive(this.writeSecret ?? this.readKey, `upstream/${epoch}`, concat([nonce, challenge]));
  }

  private derive(secret: Bytes, purpose: string, salt: Bytes): Promise<Bytes> {
    return hkdf(secret, salt, `shellboard/${VERSION}/${this.sessionId}/${purpose}`);
  }
}
