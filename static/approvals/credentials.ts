// Credentials. A value is sealed together with its policy's digest, so only someone who knows it can change the policy.

import { call } from "../app/api";
import { refuseOlder } from "../app/highest";
import { username } from "../app/site";
import { fromJson, ProtocolError, sha256, toBase64, toJson, utf8 } from "../protocol/encoding";
import { type Identity, seal } from "../protocol/identity";
import type { Roster } from "../protocol/roster";
import { keysOf } from "../team/teams";
import { UserError } from "../ui/errors";

const PROGRAM_FOLDERS = [
  "/usr/local/bin",
  "/opt/homebrew/bin",
  "/usr/bin",
  "/bin",
  "/usr/local/sbin",
  "/usr/sbin",
  "/sbin",
];
const [SHORTEST, LONGEST] = [4, 64 * 1024];

export interface Credential {
  id: string;
  team: string;
  statement: string;
  approvers: string[];
  secret: string | null;
}

export interface Terms {
  name: string;
  kind: string;
  address: string;
  username: string;
  quorum: number;
  self_approval: boolean;
  programs: string[];
}

export interface Policy extends Terms {
  credential: string;
  by: string;
  number: number;
  approvers: [string, string][];
}

export const digestOf = async (text: string): Promise<string> => toBase64(await sha256(text));

export const fetchCredential = (id: string): Promise<Credential> =>
  call("GET", `credentials/${encodeURIComponent(id)}/`);

export async function policyOf(roster: Roster, { id, statement }: Credential): Promise<Policy> {
  const policy = await roster.verifyByAnyoneEver<Policy>("credential", statement, { credential: id });
  refuseOlder(`credential/${id}`, policy.number);
  return policy;
}

export async function openValue(
  vault: Identity,
  roster: Roster,
  { id, statement, secret }: Credential,
): Promise<string> {
  if (!secret) throw new UserError("You do not hold this credential's value. Enter a new one.");
  type Secret = { credential: string; sealed: string };
  const { sealed } = await roster.verifyByAnyoneEver<Secret>("secret", secret, { credential: id });
  const { value, policy } = fromJson<{ value: string; policy: string }>(
    await vault.unseal(sealed, "secret", id, username),
  );
  if (policy !== (await digestOf(statement)))
    throw new ProtocolError("a credential's value was sealed with another policy");
  return value;
}

export function allows({ programs }: Policy, program: string): boolean {
  const byName = programs.flatMap((name) => PROGRAM_FOLDERS.map((folder) => `${folder}/${name}`));
  return !programs.length || programs.includes(program) || byName.includes(program);
}

export function checkValue(name: string, value: string): void {
  const { length } = utf8(value);
  if (value.trim().length < SHORTEST || length > LONGEST || value.includes("\0")) {
    throw new UserError(
      `The value of ${name} must be text of ${SHORTEST} characters to 64 KiB. A shorter one cannot be masked.`,
    );
  }
}

export interface Edit {
  id: string;
  number: number;
  terms: Terms;
  approvers: string[];
  value: string;
  rotated: boolean;
}

export async function saveCredential(vault: Identity, roster: Roster, edit: Edit): Promise<void> {
  const { id, number, terms, value, rotated } = edit;
  checkValue(terms.name, value);
  const approvers = edit.approvers.map((user) => [user, keysOf(roster, user)] as const);
  const about = { credential: id, team: roster.team, by: username };
  const statement = await vault.sign("credential", { ...about, number, ...terms, approvers });
  const content = toJson({ value, policy: await digestOf(statement) });
  const secrets = [];
  for (const [user, keys] of approvers) {
    secrets.push([
      user,
      await vault.sign("secret", { ...about, sealed: await seal(keys, content, "secret", id, user) }),
    ]);
  }
  await call("PUT", `credentials/${id}/`, {
    team: roster.team,
    statement,
    secrets: Object.fromEntries(secrets),
    rotated,
  });
}
