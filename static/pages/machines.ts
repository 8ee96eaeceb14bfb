// The Machines page.

import { call } from "../app/api";
import { keepRendered, startShell } from "../app/shell";
import { path } from "../app/site";
import { stash } from "../app/stash";
import { fromCode } from "../protocol/lockbox";
import { onAction, part } from "../ui/dom";
import { UserError } from "../ui/errors";
import { confirmThen, onSubmit } from "../ui/forms";

startShell();
keepRendered((subject) => subject === "machines");
onAction(document.body, {
  revoke: ({ value, dataset }) =>
    confirmThen(
      `Revoke ${dataset.name}?`,
      "Its sessions leave the board and their viewers are cut off. Their programs keep running on the machine.",
      "Revoke",
      () => call("DELETE", `machines/${value}/`),
    ),
});
onSubmit(part<HTMLFormElement>(document, "code-form"), (value) => {
  const code = value("code").split("#").at(-1) ?? "";
  if (!fromCode(code))
    throw new UserError("A code has 26 letters and digits, in groups of four. Check what you pasted.");
  stash("machine", code);
  location.assign(path("welcome/"));
});
