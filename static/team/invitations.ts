// Both ends of an invitation. Its link's secret vouches for the team's root, and for the newcomer's keys.

import { call } from "../app/api";
import { path, username } from "../app/site";
import { type Bytes, ProtocolError, sha256, toHex } from "../protocol/encoding";
import { type Identity, seal, verify } from "../protocol/identity";
import { newSecret } from "../protocol/keys";
import { handleOf, lock, toCode, unlock } from "../protocol/lockbox";
import { administers, type Change, type Role, type Roster } from "../protocol/roster";
import { pinRoot, rosterOf, type Team } from "./teams";

export interface Invitation {
  id: string;
  invited_by: string;
  claimed_by: string | null;
  statement: string;
  answer: string;
}

export interface Offer {
  team: string;
  team_name: string;
  root: string;
  by: string;
  role: Role;
}

interface Statement {
  team: string;
  invitation: string;
  role: Role;
  user?: string;
  secrets: [string, string][]; // sealed to each admin, so that any of them can confirm the newcomer
}

/** With `user`, it is for a member whose vault is new. Returns the link. */
export async function invite(vault: Identity, team: Team, role: Role, note: string, user?: string): Promise<string> {
  const [roster, secret] = [await rosterOf(vault, team), newSecret()];
  const invitation = toHex(await sha256(await handleOf(secret, "invitation")));
  const secrets: Statement["secrets"] = [];
  for (const [name, member] of roster.members) {
    if (administers(member.role) && name !== user) {
      secrets.push([name, await seal(member.keys, secret, "invitation", team.id, invitation)]);
    }
  }
  const statement = await vault.sign("invitation", { team: team.id, invitation, role, user, secrets });
  const offer: Offer = { team: team.id, team_name: team.name, root: roster.root, by: username, role };
  const body = { statement, note, offer: await lock(secret, "invitation-offer", offer) };
  await call("POST", `teams/${team.id}/invitations/`, body);
  return `${location.origin}${path("join")}#${toCode(secret)}`;
}

/** It also lets this browser sign up. */
export async function offerOf(secret: Bytes): Promise<Offer & { maySignUp: boolean }> {
  const handle = await handleOf(secret, "invitation");
  const ticket = await call<{ offer: string; may_sign_up: boolean }>("POST", "tickets/", { handle });
  return { ...(await unlock<Offer>(secret, "invitation-offer", ticket.offer)), maySignUp: ticket.may_sign_up };
}

export async function accept(vault: Identity, secret: Bytes, offer: Offer): Promise<void> {
  await call("POST", "acceptances/", {
    handle: await handleOf(secret, "invitation"),
    answer: await lock(secret, "invitation-answer", { user: username, keys: vault.keys }),
    pin: await pinRoot(vault, offer.team, offer.root),
  });
}

export interface Newcomer {
  change: Change;
  /** Their name had other keys before, and the invitation was not made out to it. A person must vouch for them. */
  takesOldName: boolean;
}

/** Who answered, or null if this admin cannot tell. */
export async function newcomerOf(vault: Identity, roster: Roster, given: Invitation): Promise<Newcomer | null> {
  const inviter = roster.members.get(given.invited_by);
  if (!given.answer || !inviter || !administers(inviter.role)) return null;
  if (roster.history.some((entry) => entry.invitation === given.id)) return null;
  const expected = { team: roster.team, invitation: given.id };
  const { role, user: named, secrets } = await verify<Statement>(inviter.keys, "invitation", given.statement, expected);
  const sealed = new Map(secrets).get(username);
  const secret = sealed && (await vault.unseal(sealed, "invitation", roster.team, given.id).catch(() => null));
  if (!secret) return null; // it was made before this admin had this role, or this vault
  const { user, keys } = await unlock<{ user: string; keys: string }>(secret, "invitation-answer", given.answer);
  if (user !== (named ?? user) || user !== given.claimed_by)
    throw new ProtocolError("someone else answered an invitation");
  const before = roster.history.findLast((entry) => entry.user === user && entry.keys);
  return {
    change: { user, keys, role, invitation: given.id },
    takesOldName: !named && before !== undefined && before.keys !== keys,
  };
}
