// Saving a draft as a fixed program, with some of its arguments as typed parameters.

import { call } from "../app/api";
import { username } from "../app/site";
import { toJson } from "../protocol/encoding";
import { type Identity, seal } from "../protocol/identity";
import { instance, part } from "../ui/dom";
import { toast, UserError } from "../ui/errors";
import { answerOf, openDialog } from "../ui/forms";
import type { Draft } from "./drafts";
import { visible } from "./visible";

export async function saveAsProgram(vault: Identity, { command, machine, row }: Draft): Promise<void> {
  const dialog = openDialog("program", { machine: machine.name });
  for (const [index, argument] of command.arguments.entries()) {
    if (argument.startsWith("{{secret:")) continue;
    const item = part(dialog, "arguments").appendChild(instance("argument"));
    part(item, "value").append(...visible(argument));
    for (const field of item.querySelectorAll<HTMLInputElement>("[name]")) {
      field.ariaLabel = `${field.ariaLabel} of argument ${index + 1}`;
      field.name += index;
    }
  }
  await answerOf(dialog, async (value) => {
    const parameters: { name: string; type: string; choices?: string[] }[] = [];
    const words = command.arguments.map((argument, index) => {
      const [type, name] = [value(`type${index}`), value(`parameter${index}`).trim()];
      if (!type) return argument;
      const choices =
        type === "choice"
          ? value(`choices${index}`)
              .split(",")
              .map((each) => each.trim())
              .filter(Boolean)
          : undefined;
      if (!/^\w+$/.test(name) || parameters.some((other) => other.name === name) || choices?.length === 0) {
        throw new UserError(
          `Give argument ${index + 1} a name of its own, in letters, digits and _. A choice also needs its values.`,
        );
      }
      parameters.push({ name, type, choices });
      return `{{param:${name}}}`;
    });
    const program = crypto.randomUUID();
    const sealed = await seal(
      machine.keys,
      toJson({ command: { ...command, arguments: words }, parameters }),
      "program",
      program,
    );
    const fields = { program, team: row.team, machine: row.machine, by: username, name: value("name").trim(), sealed };
    await call("PUT", `programs/${program}/`, { draft: row.id, statement: await vault.sign("program", fields) });
  });
  toast("Saved. Agents on that machine can now ask for it by name.");
}
