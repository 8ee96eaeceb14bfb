// Opening a draft, and deciding it.

import { call, failedWith } from "../app/api";
import { username } from "../app/site";
import { type Bytes, fromBase64, fromUtf8, ProtocolError, toBase64, utf8 } from "../protocol/encoding";
import { claims, type Identity, seal, verify } from "../protocol/identity";
import { lock, unlock } from "../protocol/lockbox";
import type { Roster } from "../protocol/roster";
import { type Certified, type Machine, machineOf } from "../team/machines";
import { myTeam, recentRoster, rosterOf } from "../team/teams";
import { UserError } from "../ui/errors";
import { allows, digestOf, fetchCredential, openValue, type Policy, policyOf } from "./credentials";

const MOST_TRIES = 25;

export interface DraftRow extends Certified {
  id: string;
  state: "pending" | "approved" | "denied" | "expired" | "revoked";
  is_open: boolean;
  is_window: boolean;
  created_at: string;
  expires_at: string;
  machine: string;
  statement: string;
  body: string;
  key: string;
  decides: boolean;
  decisions: string[];
  runs: { id: string; state: string; statement: string }[];
}

export interface Command {
  program: string;
  arguments: string[];
  directory: string;
  environment: Record<string, string>;
  stdin: string;
  slots: { name: string; credential: string; injection: string; variable: string }[];
  timeout: number;
}

interface Body {
  name: string;
  reason: string;
  command: Command;
  clean_environment: Record<string, string>;
  hashes: [string, string][];
  credentials: { id: string; name: string; policy: string }[];
  release_key: string;
}

interface Asked {
  draft: string;
  digest: string;
  user: string;
  expires_at: number;
  window: boolean;
}

export interface Draft extends Body, Asked {
  row: DraftRow;
  key: Bytes;
  machine: Machine;
}

export interface Decision {
  draft: string;
  digest: string;
  user: string;
  approves: boolean;
  until: number;
  note?: string;
}

export interface RunRecord {
  id: string;
  approval_id: string;
  state: string;
  result_status: string | null;
  exit_code: number | null;
  output: string;
}

export async function openDraft(vault: Identity, row: DraftRow): Promise<Draft> {
  const [machine, key] = await Promise.all([machineOf(vault, row), vault.unseal(row.key, "draft", row.id, username)]);
  const expected = { draft: row.id, user: row.machine_user, digest: await digestOf(`${toBase64(key)}.${row.body}`) };
  const { draft, digest, user, expires_at, window } = await verify<Asked>(
    machine.keys,
    "draft",
    row.statement,
    expected,
  );
  const body = await unlock<Body>(key, "draft", row.body);
  const ids = (all: string[]) => JSON.stringify([...new Set(all)].sort());
  if (ids(body.credentials.map(({ id }) => id)) !== ids(body.command.slots.map(({ credential }) => credential))) {
    throw new ProtocolError("a draft asks for other credentials than its command shows");
  }
  return { ...body, draft, digest, user, expires_at, window, row, key, machine };
}

/** Those that their author signed for this draft, with any keys that the roster has had for them. */
export async function signedDecisions(vault: Identity, { row, draft, digest }: Draft): Promise<Decision[]> {
  const checked = row.decisions.map(async (statement) => {
    const { user } = claims<Decision>(statement);
    const others = user === username ? [] : (await recentRoster(vault, row.team, user)).history;
    const candidates = user === username ? [vault.keys] : others.map((entry) => entry.user === user && entry.keys);
    const tries = [...new Set(candidates)].map(
      (keys) => keys && verify<Decision>(keys, "decision", statement, { draft, digest }).catch(() => null),
    );
    return (await Promise.all(tries)).find(Boolean) || [];
  });
  return (await Promise.all(checked)).flat();
}

export const recordOf = ({ machine, draft }: Draft, statement: string): Promise<RunRecord> =>
  verify<RunRecord>(machine.keys, "run", statement, { approval_id: draft });

export async function outputOf(draft: Draft, runId: string): Promise<{ text: string; isCut: boolean }> {
  const { statement, output } = await call<{ statement: string; output: string }>(
    "GET",
    `drafts/${draft.draft}/runs/${runId}/`,
  );
  const record = await recordOf(draft, statement);
  if (record.id !== runId || record.output !== (await digestOf(output)))
    throw new ProtocolError("the output is another run's");
  const { start, data } = await unlock<{ start: number; data: string }>(draft.key, "output", output);
  return { text: fromUtf8(fromBase64(data)), isCut: start > 0 };
}

/** Those that count for this policy: by its approvers, with the keys that both it and the roster give them. */
async function approvalsFor(draft: Draft, policy: Policy, roster: Roster, statements: string[]): Promise<Set<string>> {
  const [approvers, users] = [new Map(policy.approvers), new Set<string>()];
  for (const statement of statements) {
    const { user } = claims<Decision>(statement);
    const keys = approvers.get(user);
    if (!keys || keys !== roster.members.get(user)?.keys || (user === draft.user && !policy.self_approval)) continue;
    const expected = { draft: draft.draft, digest: draft.digest, user, approves: true };
    if (await verify<Decision>(keys, "decision", statement, expected).catch(() => null)) users.add(user);
  }
  return users;
}

/** The values of the credentials whose quorum this approval completes, sealed to the draft's broker. */
async function releasesFor(vault: Identity, draft: Draft, decisions: string[]): Promise<Record<string, string>> {
  const releases: Record<string, string> = {};
  if (!draft.credentials.length) return releases;
  const roster = await rosterOf(vault, await myTeam(draft.row.team));
  for (const { id, name, policy: digest } of draft.credentials) {
    const credential = await fetchCredential(id);
    const policy = await policyOf(roster, credential);
    if (policy.name !== name || (await digestOf(credential.statement)) !== digest) {
      throw new UserError(`${name} has changed since this was asked. It must be asked again.`);
    }
    if (!allows(policy, draft.command.program)) throw new UserError(`${name} may not be used with this program.`);
    const approvals = await approvalsFor(draft, policy, roster, decisions);
    if (!approvals.has(username) || approvals.size < policy.quorum) continue;
    const sealed = await seal(
      draft.release_key,
      utf8(await openValue(vault, roster, credential)),
      "release",
      draft.draft,
      id,
    );
    releases[id] = await vault.sign("release", {
      draft: draft.draft,
      digest: draft.digest,
      user: username,
      credential: id,
      sealed,
    });
  }
  return releases;
}

const signDecision = (vault: Identity, { draft, digest }: Draft, fields: object): Promise<string> =>
  vault.sign("decision", { draft, digest, user: username, until: 0, ...fields });

/** With no minutes, once. */
export async function approve(vault: Identity, draft: Draft, minutes: number): Promise<void> {
  if (Date.now() >= draft.expires_at) throw new UserError("It has expired. It must be asked again.");
  const statement = await signDecision(vault, draft, {
    approves: true,
    until: minutes && Date.now() + minutes * 60_000,
  });
  let { decisions } = draft.row;
  for (let tries = 1; ; tries++) {
    try {
      const releases = await releasesFor(vault, draft, [...decisions, statement]);
      return await call("PUT", `drafts/${draft.draft}/`, { statement, releases });
    } catch (error) {
      if (!failedWith(error, 409) || tries === MOST_TRIES) throw error;
      const now = await call<DraftRow>("GET", `drafts/${draft.draft}/`);
      if (now.state !== "pending" || now.decisions.length === decisions.length) throw error;
      decisions = now.decisions; // someone else approved meanwhile, so this one may now complete the quorum
    }
  }
}

export async function deny(vault: Identity, draft: Draft, text: string): Promise<void> {
  const statement = await signDecision(vault, draft, {
    approves: false,
    note: await lock(draft.key, "note", { text }),
  });
  await call("PUT", `drafts/${draft.draft}/`, { statement, releases: {} });
}
