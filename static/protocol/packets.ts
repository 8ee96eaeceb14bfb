// What the relay can read. Each socket message is one packet, and its first byte is its type.

import { type Bytes, concat, fromJson, toBase64, toJson, VERSION } from "./encoding";

export const Packet = {
  BROADCAST: 1,
  DIRECT: 2,
  WATCH: 3,
  CONTROL: 4,
  HELLO: 16,
  ACK: 17,
  GOODBYE: 18,
  WAITING: 32,
  CHALLENGE: 33,
  BEHIND: 34,
} as const;

export const packet = (kind: number, ...parts: Bytes[]): Bytes => concat([[kind], ...parts]);

export const viewerHello = (token: Bytes, nonce: Bytes): Bytes =>
  packet(Packet.HELLO, toJson({ version: VERSION, token: toBase64(token), nonce: toBase64(nonce) }));

/** Why the relay closed a socket. */
export class Goodbye extends Error {
  constructor(
    readonly reason: string,
    readonly detail: string,
    readonly exitCode: number | null,
  ) {
    super(detail || reason);
  }

  static parse(data: Bytes): Goodbye {
    const fields = fromJson<{ reason: string; detail: string; exit_code: number | null }>(data.subarray(1));
    return new Goodbye(fields.reason, fields.detail, fields.exit_code);
  }
}
