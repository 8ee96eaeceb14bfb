// Sealed frames: AES-256-GCM, one key per stream, counter nonces, the header as associated data.

import { type Bytes, concat, ProtocolError, toInteger } from "./encoding";

export const TAG_SIZE = 16;
const MAX_MESSAGE = 65 * 1024;
const HEADER_SIZE = 2;
const COMPRESSED = 0x80;
const PAD_PLAIN_TO = 32;

const aesKey = (key: Bytes, use: KeyUsage) => crypto.subtle.importKey("raw", key, "AES-GCM", false, [use]);

/** The sending end of a stream. Viewers never compress. */
export class Sealer {
  private readonly key: Promise<CryptoKey>;
  private counter = 0;

  constructor(
    private readonly kind: number,
    key: Bytes,
  ) {
    this.key = aesKey(key, "encrypt");
  }

  async seal(message: Bytes): Promise<Bytes> {
    const padding = PAD_PLAIN_TO - 1 - (message.length % PAD_PLAIN_TO);
    const header = Uint8Array.of(this.kind, message.length >> 10);
    const parameters = { name: "AES-GCM", iv: toInteger(this.counter++, 12), additionalData: header };
    const plaintext = concat([[padding], message, new Uint8Array(padding)]);
    return concat([header, new Uint8Array(await crypto.subtle.encrypt(parameters, await this.key, plaintext))]);
  }
}

/** The receiving end. The counter is never sent, so a dropped, repeated or moved frame does not open. */
export class Opener {
  private readonly key: Promise<CryptoKey>;

  constructor(
    key: Bytes,
    private counter = 0,
  ) {
    this.key = aesKey(key, "decrypt");
  }

  async open(frame: Bytes): Promise<Bytes> {
    const iv = toInteger(this.counter++, 12);
    const parameters = { name: "AES-GCM", iv, additionalData: frame.subarray(0, HEADER_SIZE) };
    const opened = await crypto.subtle.decrypt(parameters, await this.key, frame.subarray(HEADER_SIZE)).catch(() => {
      throw new ProtocolError("a frame was altered, repeated or out of order");
    });
    const plaintext = new Uint8Array(opened);
    const flags = plaintext[0] ?? 0;
    const body = plaintext.subarray(1, Math.max(plaintext.length - (flags & ~COMPRESSED), 0));
    const message = flags & COMPRESSED ? await inflate(body) : body;
    if (!message.length) throw new ProtocolError("a frame is empty");
    return message;
  }
}

async function inflate(body: Bytes): Promise<Bytes> {
  const source = new ReadableStream<BufferSource>({
    start(controller) {
      controller.enqueue(body);
      controller.close();
    },
  });
  const reader = source.pipeThrough(new DecompressionStream("deflate-raw")).getReader();
  const parts: Bytes[] = [];
  for (let length = 0; length <= MAX_MESSAGE; ) {
    const { done, value } = await reader.read();
    if (done) return concat(parts);
    parts.push(value);
    length += value.length;
  }
  throw new ProtocolError("a frame is too large");
}
