// Where an unlocked vault's keys stay: in IndexedDB, not extractable, until a lock, a sign-out or a long idle time.

import { storageName } from "../app/site";

const IDLE_MS = 12 * 3600 * 1000;
const CHECK_MS = 60_000;
const USED_AT = storageName("vault-used-at");
const otherTabs = new BroadcastChannel(storageName("vault"));
let holdsKeys = false;

export interface Stored {
  user: string;
  keys: string;
  sealing: CryptoKey;
  signing: CryptoKey;
}

function transact<T>(job: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(storageName("vault"), 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keys", "readwrite");
      const request = job(transaction.objectStore("keys"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      opening.result.close();
    };
  });
}

const isIdle = (): boolean => Date.now() - Number(localStorage.getItem(USED_AT)) > IDLE_MS;
const markUsed = (): void => localStorage.setItem(USED_AT, String(Date.now()));

export async function storedKeys(): Promise<Stored | undefined> {
  const stored = await transact<Stored | undefined>((store) => store.get("unlocked"));
  if (stored && isIdle()) return void (await dropKeys());
  holdsKeys ||= Boolean(stored);
  return stored;
}

export async function storeKeys(stored: Stored): Promise<void> {
  markUsed();
  holdsKeys = true;
  await transact((store) => store.put(stored, "unlocked"));
  otherTabs.postMessage("unlocked");
}

/** For a page that has decrypted nothing itself. */
export async function dropKeys(): Promise<void> {
  await transact((store) => store.clear());
  otherTabs.postMessage("locked");
}

const { body } = document;

/** A reload drops all that was decrypted. Until it comes there is no body for a late decryption to show in. */
function leave(): void {
  if (!body.isConnected) return;
  body.remove();
  location.reload();
}

export async function lockVault(): Promise<void> {
  body.hidden = true;
  await dropKeys().finally(leave);
}

export const onUnlockElsewhere = (listener: () => void): void =>
  otherTabs.addEventListener("message", ({ data }) => data === "unlocked" && listener());

const lockIfIdle = (): unknown => holdsKeys && isIdle() && lockVault();

otherTabs.addEventListener("message", ({ data }) => data === "locked" && holdsKeys && leave());
addEventListener("pageshow", (event) => event.persisted && holdsKeys && leave()); // it may have missed a lock
setInterval(lockIfIdle, CHECK_MS);
document.addEventListener("visibilitychange", lockIfIdle);
for (const type of ["pointerdown", "keydown"]) {
  addEventListener(type, () => lockIfIdle() || (holdsKeys && markUsed()), { capture: true });
}
