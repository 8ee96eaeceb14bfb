// Session links. The keys ride in the fragment, which a browser never sends.

import { fromBase64, toBase64 } from "./encoding";
import { SECRET_SIZE, SessionKeys } from "./keys";

export function fragmentOf(keys: SessionKeys): string {
  return [keys.readKey, ...(keys.writeSecret ? [keys.writeSecret] : [])].map(toBase64).join("~");
}

export function keysIn(sessionId: string, fragment: string): SessionKeys {
  const [readKey = "", ...rest] = fragment.replaceAll("%7E", "~").split("~");
  const writeSecret = rest.join("~");
  return new SessionKeys(
    sessionId,
    fromBase64(readKey, SECRET_SIZE),
    writeSecret ? fromBase64(writeSecret, SECRET_SIZE) : null,
  );
}
