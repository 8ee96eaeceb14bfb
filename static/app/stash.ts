// A link's secret, kept in this tab while its person signs up, signs in and unlocks.

import type { Bytes } from "../protocol/encoding";
import { fromCode } from "../protocol/lockbox";
import { storageName } from "./site";

/** `own-machine` came with the set-up link, so someone who has just made their vault need not approve it. */
export type Kind = "invitation" | "machine" | "own-machine";

export const stash = (kind: Kind, code: string): void => sessionStorage.setItem(storageName(kind), code);
export const stashed = (kind: Kind): Bytes | null => fromCode(sessionStorage.getItem(storageName(kind)) ?? "");
export const unstash = (kind: Kind): void => sessionStorage.removeItem(storageName(kind));
export const hasStash = (): boolean => (["invitation", "machine", "own-machine"] as const).some(stashed);
