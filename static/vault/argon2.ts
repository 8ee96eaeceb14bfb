// A module of its own, so that only a page that stretches a passphrase loads it.

export { argon2id } from "hash-wasm";
