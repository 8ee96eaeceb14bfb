// Binary and JSON fields, read strictly.

export const VERSION = 1;

export type Bytes = Uint8Array<ArrayBuffer>;

/** The other end broke the protocol, which ends that connection and nothing else. */
export class ProtocolError extends Error {}

export const utf8 = (text: string): Bytes => new TextEncoder().encode(text);

export const fromUtf8 = (data: Bytes): string => new TextDecoder().decode(data);

export function concat(parts: readonly ArrayLike<number>[]): Bytes {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

export function toBase64(data: Bytes): string {
  const binary = Array.from(data, (byte) => String.fromCharCode(byte)).join("");
  return btoa(binary).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export function fromBase64(text: string, size?: number): Bytes {
  if (!/^[\w-]*$/.test(text) || text.length % 4 === 1) throw new ProtocolError("a field is not base64url");
  const data = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  if (size !== undefined && data.length !== size) throw new ProtocolError(`a field is not ${size} bytes long`);
  return data;
}

export const toJson = (fields: object): Bytes => utf8(JSON.stringify(fields));

export const fromJson = <T>(data: Bytes): T => JSON.parse(fromUtf8(data));

/** A big-endian integer of `size` bytes; negative ones in two's complement. */
export function toInteger(value: number, size: number): Bytes {
  const data = new Uint8Array(8);
  new DataView(data.buffer).setBigInt64(0, BigInt(value));
  return concat([new Uint8Array(Math.max(size - 8, 0)), data.subarray(Math.max(8 - size, 0))]);
}

export function integerAt(data: Bytes, offset: number, size: number): number {
  if (data.length < offset + size) throw new ProtocolError("a message is cut short");
  return data.subarray(offset, offset + size).reduce((value, byte) => value * 256 + byte, 0);
}

export const toHex = (data: Bytes): string => Array.from(data, (byte) => byte.toString(16).padStart(2, "0")).join("");

export const sha256 = async (text: string): Promise<Bytes> =>
  new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(text)));

const STORED_VERSION = "1"; // of statements, sealed messages and boxes, which outlive any one protocol version

/** What a key, a seal or a signature is for. */
export const context = (purpose: string, ...ids: (string | number)[]): string =>
  `${["shellboard", STORED_VERSION, purpose, ...ids].join("/")}\0`;

export const packStored = (...parts: Bytes[]): string => [STORED_VERSION, ...parts.map(toBase64)].join(".");

export function unpackStored(text: string, count: 1): [Bytes];
export function unpackStored(text: string, count: 2): [Bytes, Bytes];
export function unpackStored(text: string, count: number): Bytes[] {
  const [version, ...parts] = text.split(".");
  if (version !== STORED_VERSION || parts.length !== count) {
    throw new ProtocolError("it is damaged, or was made by a newer Shellboard");
  }
  return parts.map((part) => fromBase64(part));
}
