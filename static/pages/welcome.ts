// Leads through whatever is still missing: a vault, a team, a machine that waits. Then the board.

import { startShell } from "../app/shell";
import { path, username } from "../app/site";
import { stashed, unstash } from "../app/stash";
import { Identity } from "../protocol/identity";
import { accept, offerOf } from "../team/invitations";
import { linkMachine, waitingMachine } from "../team/machines";
import { createTeam, myTeams, replacesRoot } from "../team/teams";
import { part } from "../ui/dom";
import { describe, UserError } from "../ui/errors";
import { step } from "../ui/forms";
import { newRecoveryKey } from "../vault/recovery-key";
import { keepUnlocked, unlocked, whoAmI } from "../vault/state";
import { needVault } from "../vault/unlock";
import { rewrap, wrapByPassphrase } from "../vault/wraps";

async function createVault(): Promise<Identity> {
  const vault = await Identity.generate();
  const passphrase = await step("create-vault", (value) => wrapByPassphrase(value, vault));
  await newRecoveryKey(vault, (recovery) =>
    rewrap(vault, { user: username, number: 0, passphrase, recovery, passkeys: [] }),
  );
  return keepUnlocked(vault);
}

async function openVault(): Promise<Identity> {
  const vault = await unlocked();
  if (vault) return vault;
  const opening = step("locked", needVault);
  part(document, "step").querySelector("form")?.requestSubmit();
  return opening;
}

async function joinTeam(vault: Identity): Promise<void> {
  const secret = stashed("invitation");
  if (!secret) return;
  const offer = await offerOf(secret);
  const texts = { team: offer.team_name, by: offer.by, role: offer.role };
  const kind = (await replacesRoot(vault, offer.team, offer.root)) ? "join-again" : "join";
  await step(kind, (value) => (value("way") === "no" ? undefined : accept(vault, secret, offer)), texts);
}

async function link(vault: Identity, kind: "machine" | "own-machine", isFirstVisit: boolean): Promise<void> {
  const secret = stashed(kind);
  if (!secret) return;
  const machine = await waitingMachine(secret);
  const teams = (await myTeams()).filter((team) => team.pin && team.role !== "viewer");
  const [first] = teams;
  if (!first) throw new UserError("To link a machine you must be a member of a team, not a viewer. See the Team page.");
  if (kind === "own-machine" && isFirstVisit) return linkMachine(vault, secret, machine, first);
  const approval = step(
    "link",
    (value) =>
      value("way") === "no" ? undefined : linkMachine(vault, secret, machine, teams[+value("team")] ?? first),
    { machine: machine.name },
  );
  part(document, "teams").append(...teams.map((team, index) => new Option(team.name, String(index))));
  await approval;
}

const explain = (error: unknown): Promise<void> => step("problem", () => {}, { text: describe(error) });

async function lead(): Promise<void> {
  const isNew = !(await whoAmI()).vault;
  const vault = await (isNew ? createVault() : openVault());
  await joinTeam(vault).catch(explain);
  unstash("invitation");
  const isAlone = !(await myTeams()).length;
  if (isAlone) await step("create-team", (value) => createTeam(vault, value("name")));
  for (const kind of ["own-machine", "machine"] as const) {
    await link(vault, kind, isNew && isAlone).catch(explain);
    unstash(kind);
  }
}

startShell();
lead().then(
  () => location.replace(path("")),
  (error) => explain(error).then(() => location.reload()),
);
