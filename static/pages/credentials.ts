// The Credentials page.

import { call } from "../app/api";
import { keepRendered, startShell } from "../app/shell";
import { username } from "../app/site";
import {
  type Credential,
  checkValue,
  fetchCredential,
  openValue,
  type Policy,
  policyOf,
  saveCredential,
  type Terms,
} from "../approvals/credentials";
import { parseDotenv } from "../approvals/dotenv";
import type { Identity } from "../protocol/identity";
import type { Roster } from "../protocol/roster";
import { myTeams, rosterOf, type Teammate, teammates } from "../team/teams";
import { fill, instance, onAction, part } from "../ui/dom";
import { describe, report, toast, UserError } from "../ui/errors";
import { answerOf, confirmThen, openDialog, type Values } from "../ui/forms";
import { needVault } from "../vault/unlock";

interface Form {
  dialog: HTMLDialogElement;
  roster(): Promise<Roster>;
  approvers(): string[];
}

/** `team` is fixed for a credential that exists. */
async function openForm(
  vault: Identity,
  mode: string,
  title: string,
  team?: string,
  chosen = [username],
): Promise<Form> {
  const teams = (await myTeams()).filter(
    (each) => each.confirmed && each.role !== "viewer" && each.id === (team ?? each.id),
  );
  const [first] = teams;
  if (!first) throw new UserError("To keep credentials you must be on a team's roster, and no viewer.");
  const firstMates = await teammates(first.id); // now, since nothing may wait between the dialog and its handler
  const dialog = openDialog("credential", { title });
  dialog.dataset.mode = mode;
  const select = part<HTMLSelectElement>(dialog, "team");
  select.append(...teams.map(({ name }, index) => new Option(name, String(index))));
  (select.parentElement as HTMLElement).hidden = teams.length < 2;
  const current = () => teams[Number(select.value)] ?? first;
  function showPeople(mates: Teammate[]): void {
    const people = mates.filter((mate) => mate.confirmed && mate.role !== "viewer");
    const rows = people.map((mate) => {
      const row = instance("approver");
      fill(row, { user: mate.username });
      Object.assign(part(row, "box"), { value: mate.username, checked: chosen.includes(mate.username) });
      return row;
    });
    part(dialog, "approvers").replaceChildren(...rows);
  }
  select.addEventListener("change", () => teammates(current().id).then(showPeople, report));
  showPeople(firstMates);
  const approvers = () =>
    [...dialog.querySelectorAll<HTMLInputElement>("[data-part=box]:checked")].map((box) => box.value);
  return { dialog, approvers, roster: () => rosterOf(vault, current()) };
}

const termsOf = (value: Values): Terms => ({
  name: value("name").trim().replace(/\s+/g, " "),
  kind: value("kind").trim(),
  address: value("address").trim(),
  username: value("username").trim(),
  quorum: Number(value("quorum")),
  self_approval: value("self_approval") === "on",
  programs: value("programs")
    .split(",")
    .map((program) => program.trim())
    .filter(Boolean),
});

/** A pasted line drags its spaces along. Text of several lines, such as a key, is kept as it is. */
function secretOf(value: Values): string {
  const typed = value("value").replaceAll("\r\n", "\n");
  return typed.trim().includes("\n") ? typed : typed.trim();
}

async function add(isFile: boolean): Promise<void> {
  const vault = await needVault();
  const form = await openForm(vault, isFile ? "file" : "new", isFile ? "Add from a .env file" : "New credential");
  const saved = new Set<string>();
  await answerOf(form.dialog, async (value) => {
    const [terms, roster] = [termsOf(value), await form.roster()];
    const entries: [string, string][] = isFile ? parseDotenv(value("file")) : [[terms.name, secretOf(value)]];
    if (!entries.length) throw new UserError("Nothing in it has a value. Paste lines such as NAME=value.");
    for (const entry of entries) checkValue(...entry);
    for (const [name, secret] of entries.filter(([name]) => !saved.has(name))) {
      const edit = { id: crypto.randomUUID(), number: 1, terms: { ...terms, name }, approvers: form.approvers() };
      await saveCredential(vault, roster, { ...edit, value: secret, rotated: true }).catch((error) => {
        throw saved.size ? new UserError(`${saved.size} saved, then: ${describe(error)}`) : error;
      });
      saved.add(name);
    }
  });
  toast(`Saved ${[...saved].join(", ")}.`);
}

function prefill(dialog: HTMLElement, policy: Policy): void {
  for (const field of dialog.querySelectorAll<HTMLInputElement>("input[name]")) {
    const value = policy[field.name as keyof Terms];
    if (typeof value === "boolean") field.checked = value;
    else if (value !== undefined) field.value = Array.isArray(value) ? value.join(", ") : String(value);
  }
}

async function edit(credential: Credential, vault: Identity): Promise<void> {
  const team = (await myTeams()).find(({ id }) => id === credential.team);
  if (!team) return;
  const roster = await rosterOf(vault, team);
  const policy = await policyOf(roster, credential);
  // Opening the value proves that this policy is the one that it was sealed with.
  const before = credential.secret ? await openValue(vault, roster, credential) : "";
  const holders = policy.approvers
    .filter(([user, keys]) => roster.members.get(user)?.keys === keys)
    .map(([user]) => user);
  const form = await openForm(vault, "edit", `Change ${policy.name}`, team.id, before ? holders : [username]);
  prefill(form.dialog, policy);
  fill(form.dialog, { author: `${policy.by} last chose its approvers: check them before you enter a value.` });
  await answerOf(form.dialog, async (value) => {
    const secret = secretOf(value) || before;
    const change = { id: credential.id, number: policy.number + 1, terms: termsOf(value), approvers: form.approvers() };
    await saveCredential(vault, await form.roster(), { ...change, value: secret, rotated: secret !== before });
  });
  toast("Saved.");
}

startShell();
keepRendered((subject) => subject === "credentials");
onAction(document.body, {
  add: () => add(false),
  "add-file": () => add(true),
  edit: async ({ value }) => edit(await fetchCredential(value), await needVault()),
  delete: ({ value, dataset }) =>
    confirmThen(`Delete ${dataset.name}?`, "This cannot be undone.", "Delete", () => call("DELETE", `${value}/`)),
});
