// A new recovery key. It counts only once the person has typed it back.

import { username } from "../app/site";
import { toHex } from "../protocol/encoding";
import type { Exported } from "../protocol/identity";
import { newSecret } from "../protocol/keys";
import { fromCode, toCode } from "../protocol/lockbox";
import { onAction, part } from "../ui/dom";
import { UserError } from "../ui/errors";
import { copy, step } from "../ui/forms";
import { wrap } from "./wraps";

export async function newRecoveryKey(vault: Exported, save: (box: string) => Promise<unknown>): Promise<void> {
  const key = newSecret();
  const code = toCode(key);
  const file = `Shellboard recovery key for ${username} at ${location.host}\n\n${code}\n`;
  for (let isSaved = false; !isSaved; ) {
    const shown = step("recovery-key", () => {}, { code });
    part<HTMLAnchorElement>(document, "download").href = URL.createObjectURL(new Blob([file], { type: "text/plain" }));
    onAction(part(document, "ways-to-keep"), { copy: (button) => copy(code, button) });
    await shown;
    isSaved = await step("confirm-recovery-key", async (value) => {
      if (value("way") === "back") return false;
      if (toHex(fromCode(value("recovery-key")) ?? new Uint8Array()) !== toHex(key)) {
        throw new UserError("That is not the recovery key. Check what you saved, or show it again.");
      }
      await save(await wrap(key, vault));
      return true;
    });
  }
}
