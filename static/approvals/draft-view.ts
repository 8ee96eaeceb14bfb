// One draft on the page: all of its command, who decided, and its runs.

import { call } from "../app/api";
import { username } from "../app/site";
import { claims, type Identity } from "../protocol/identity";
import { unlock } from "../protocol/lockbox";
import { element, fill, instance, onAction, part } from "../ui/dom";
import { describe } from "../ui/errors";
import { answerOf, onSubmit, openDialog } from "../ui/forms";
import { showAge } from "../ui/time";
import { approve, type Decision, type Draft, deny, outputOf, recordOf, signedDecisions } from "./drafts";
import { saveAsProgram } from "./programs";
import { visible } from "./visible";

const STATES: Record<string, [string, string]> = {
  pending: ["waiting_for_input", "Pending"],
  approved: ["online", "Approved"],
  denied: ["error", "Denied"],
  expired: ["ended", "Expired"],
  revoked: ["ended", "Revoked"],
};
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;

function code(text: string): HTMLElement {
  const made = element("code");
  made.append(...(text ? visible(text) : [element("mark", "empty")]));
  return made;
}

function line(...parts: (Node | string)[]): HTMLElement {
  const made = element("div");
  made.append(...parts);
  return made;
}

function showCommand(root: HTMLElement, { command, credentials, hashes, clean_environment }: Draft): void {
  const nameOf = (id: string) => credentials.find((credential) => credential.id === id)?.name ?? id;
  const variables = (all: Record<string, string>) =>
    Object.entries(all).map(([name, value]) => line(code(`${name}=${value}`)));
  const ways: Record<string, string> = {
    environment: "",
    stdin: "on its input",
    file: "in a file",
    argument: "as an argument",
  };
  const slots = command.slots.map(({ name, credential, injection, variable }) => {
    const placeholder = `{{secret:${name}}}`;
    const places = [
      ...(variable ? [" in ", code(variable)] : []),
      ...(command.arguments.includes(placeholder) ? [" at ", code(placeholder)] : []),
    ];
    const strong = element("strong");
    strong.append(...visible(nameOf(credential)));
    return line(strong, ` ${ways[injection] ?? injection}`, ...places);
  });
  const rows = {
    words: [command.program, ...command.arguments].flatMap((word) => [code(word), " "]),
    slots,
    directory: [code(command.directory)],
    variables: variables(command.environment),
    stdin: command.stdin ? [code(command.stdin)] : [],
    hashes: hashes.map(([path, hash]) => line(code(path), " ", element("small", hash))),
    clean: variables(clean_environment),
  };
  for (const [name, nodes] of Object.entries(rows)) {
    part(root, name).append(...nodes);
    part(root, name).closest<HTMLElement>("dl > div")?.toggleAttribute("hidden", !nodes.length);
  }
  part(root, "ps").hidden = !command.slots.some(({ injection }) => injection === "argument");
  fill(root, { timeout: command.timeout < 120 ? `${command.timeout} s` : `${Math.round(command.timeout / 60)} min` });
}

async function decisionsOf(vault: Identity, draft: Draft): Promise<string> {
  const said = (await signedDecisions(vault, draft)).map(async ({ user, approves, note }) => {
    const text = note && (await unlock<{ text: string }>(draft.key, "note", note).catch(() => null))?.text;
    return `${approves ? "Approved" : "Denied"} by ${user}${text ? `: ${text}` : "."}`;
  });
  return (await Promise.all(said)).join(" ");
}

async function runView(draft: Draft, statement: string): Promise<HTMLElement> {
  const [root, { id, state, result_status, exit_code }] = [
    instance<HTMLDetailsElement>("run"),
    await recordOf(draft, statement),
  ];
  const result = result_status === "exit_status" ? `exit ${exit_code}` : result_status?.replace("_", " ");
  fill(root, { state: `Run ${state}${state === "failed" ? `: ${result}` : ""}` });
  root.addEventListener("toggle", async () => {
    if (!root.open) return;
    if (!result_status) return fill(root, { output: "Its output is here once it is over." });
    const output = await outputOf(draft, id).then(({ text, isCut }) => {
      const lines = text
        .replace(ESCAPES, "")
        .split("\n")
        .map((each) => each.split("\r").findLast(Boolean));
      return `${isCut ? "(Earlier output was not kept.)\n" : ""}${lines.join("\n").replace(/[^\P{C}\n\t]/gu, "\ufffd")}`;
    }, describe);
    fill(root, { output: output || "(No output.)" });
  });
  return root;
}

export async function draftView(vault: Identity, draft: Draft): Promise<HTMLElement> {
  const [root, { row }] = [instance("draft"), draft];
  const [kind = "", state = ""] = STATES[row.state] ?? [];
  const clock = new Date(row.expires_at).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const limit =
    row.state === "pending" ? ` · expires ${clock}` : row.is_open && row.is_window ? ` · may run until ${clock}` : "";
  const isMineToDecide = row.decides && !row.decisions.some((each) => claims<Decision>(each).user === username);
  const waits = row.state === "pending" && !isMineToDecide ? " It waits for another approver." : "";
  root.id = draft.draft;
  fill(root, {
    state,
    who: `${draft.user} on ${draft.machine.name}`,
    limit,
    decisions: (await decisionsOf(vault, draft)) + waits,
  });
  showAge(part(root, "age"), Date.parse(row.created_at));
  part(root, "state").dataset.status = kind;
  const prose = (text: string) => text.replace(/\p{C}/gu, " ");
  fill(root, { name: prose(draft.name), reason: prose(draft.reason) });
  part(root, "why").hidden = !draft.reason;
  showCommand(root, draft);
  part(root, "runs").append(...(await Promise.all(row.runs.map(({ statement }) => runView(draft, statement)))));
  const form = part<HTMLFormElement>(root, "decide");
  form.hidden = row.state !== "pending" || !isMineToDecide;
  part(root, "save").hidden = draft.user !== username;
  part(root, "window").hidden = !draft.window;
  const isRunning = row.state !== "revoked" && row.runs.some(({ state }) => state === "queued" || state === "running");
  part(root, "revoke").hidden = !form.hidden || !(row.is_open || isRunning);
  onSubmit(form, (value) => approve(vault, draft, value("way") === "window" ? Number(value("minutes")) : 0));
  onAction(root, {
    deny: () => answerOf(openDialog("deny"), (value) => deny(vault, draft, value("note"))),
    revoke: () => call("DELETE", `drafts/${draft.draft}/`),
    save: () => saveAsProgram(vault, draft),
  });
  return root;
}
