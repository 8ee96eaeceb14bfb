// Teams as this browser can vouch for them: a root that the vault pinned, and the roster checked against it.

import { all, call } from "../app/api";
import { highest, refuseOlder } from "../app/highest";
import { username } from "../app/site";
import { ProtocolError } from "../protocol/encoding";
import { type Identity, verify } from "../protocol/identity";
import { type Change, type Role, Roster } from "../protocol/roster";
import { UserError } from "../ui/errors";

export interface Team {
  id: string;
  name: string;
  role: Role;
  pin: string;
  confirmed: boolean;
  forbidden: string[];
}

export interface Teammate {
  username: string;
  role: Role;
  confirmed: boolean;
  keys: string | null;
}

export const myTeams = (): Promise<Team[]> => all("teams/");
export const teammates = (teamId: string): Promise<Teammate[]> => all(`teams/${teamId}/members/`);

export async function myTeam(id: string): Promise<Team> {
  const team = (await myTeams()).find((candidate) => candidate.id === id);
  if (!team) throw new UserError("You are no longer in that team.");
  return team;
}

export function pinRoot(vault: Identity, team: string, root: string): Promise<string> {
  const counter = Math.max(Date.now(), (highest(`pin/${team}`)?.counter ?? 0) + 1);
  return vault.sign("team", { team, root, counter });
}

export async function rootOf(vault: Identity, { id, name, pin }: Team): Promise<string> {
  if (!pin) throw new UserError(`Your vault does not know ${name} yet. Ask an admin to invite you again.`);
  type Pin = { team: string; root: string; counter: number };
  const { root, counter } = await verify<Pin>(vault.keys, "team", pin, { team: id });
  refuseOlder(`pin/${id}`, counter, root); // a roster that was started again must not give way to the old one
  return root;
}

/** Whether a root would replace another that this browser or this vault has pinned for the team. */
export async function replacesRoot(vault: Identity, id: string, root: string): Promise<boolean> {
  const team = (await myTeams()).find((each) => each.id === id);
  const pinned = team?.pin ? await rootOf(vault, team) : highest(`pin/${id}`)?.mark;
  return Boolean(pinned) && pinned !== root;
}

export async function rosterOf(vault: Identity, team: Team): Promise<Roster> {
  const roster = new Roster(team.id, await rootOf(vault, team));
  const name = `roster/${team.id}/${roster.root}`;
  const seen = highest(name); // before the fetch, since another tab may see a newer roster meanwhile
  for (const { statement } of await all<{ statement: string }>(`teams/${team.id}/roster/`)) {
    await roster.append(statement);
  }
  if (seen && roster.history[seen.counter - 1]?.head !== seen.mark) {
    throw new ProtocolError("the roster leaves out entries that this browser has seen");
  }
  if (roster.history.length >= (highest(name)?.counter ?? 0))
    refuseOlder(name, roster.history.length, roster.next.after);
  return roster;
}

const RECENT_MS = 10_000;
const recent = new Map<string, Promise<Roster>>();

/** For checking many signatures at once, never for sealing. It is fetched again if it has not heard of `user`. */
export async function recentRoster(vault: Identity, team: string, user: string): Promise<Roster> {
  const known = recent.get(team);
  const roster = known && (await known.catch(() => null));
  if (roster?.history.some((entry) => entry.user === user)) return roster;
  if (recent.get(team) === known) {
    recent.set(
      team,
      myTeam(team).then((mine) => rosterOf(vault, mine)),
    );
    setTimeout(() => recent.delete(team), RECENT_MS);
  }
  return recent.get(team) ?? recentRoster(vault, team, user);
}

/** The only source of a teammate's keys. */
export function keysOf(roster: Roster, user: string): string {
  const member = roster.members.get(user);
  if (!member) throw new UserError(`${user} is not on the team's roster yet. An admin's unlocked browser adds them.`);
  return member.keys;
}

export async function changeRoster(vault: Identity, roster: Roster, change: Change): Promise<void> {
  const entry = await vault.sign("roster", { ...roster.next, by: username, ...change });
  await call("POST", `teams/${roster.team}/roster/`, { entry });
  await roster.append(entry);
}

async function founding(vault: Identity, team: string): Promise<{ entry: string; pin: string }> {
  const founder = {
    ...new Roster(team, vault.keys).next,
    by: username,
    user: username,
    keys: vault.keys,
    role: "owner",
  };
  return { entry: await vault.sign("roster", founder), pin: await pinRoot(vault, team, vault.keys) };
}

export async function createTeam(vault: Identity, name: string): Promise<Team> {
  const id = crypto.randomUUID();
  return call("POST", "teams/", { team_id: id, name, ...(await founding(vault, id)) });
}

export const restartRoster = async (vault: Identity, team: string): Promise<void> =>
  call("PUT", `teams/${team}/roster/`, await founding(vault, team));
