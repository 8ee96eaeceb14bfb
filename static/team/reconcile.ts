// What an admin's unlocked browser does unasked: it adds newcomers to the roster, and signs removals.

import { all, failedWith } from "../app/api";
import { storageName, username } from "../app/site";
import type { Identity } from "../protocol/identity";
import { administers } from "../protocol/roster";
import { report } from "../ui/errors";
import { type Invitation, newcomerOf } from "./invitations";
import { changeRoster, myTeams, rosterOf, type Team, teammates } from "./teams";

async function reconcile(vault: Identity, team: Team): Promise<void> {
  const roster = await rosterOf(vault, team);
  if (!administers(roster.members.get(username)?.role)) return;
  // The server's word is enough to take a key off, as it could shut that person out anyway.
  const confirmed = new Set((await teammates(team.id)).filter((mate) => mate.confirmed).map((mate) => mate.username));
  for (const user of [...roster.members.keys()]) {
    if (!confirmed.has(user) && user !== username) await changeRoster(vault, roster, { user, role: null });
  }
  for (const invitation of await all<Invitation>(`teams/${team.id}/invitations/`)) {
    const newcomer = await newcomerOf(vault, roster, invitation).catch(report);
    if (newcomer && !newcomer.takesOldName) await changeRoster(vault, roster, newcomer.change);
  }
}

export async function reconcileRosters(vault: Identity): Promise<void> {
  for (const team of await myTeams()) {
    if (!team.confirmed || !administers(team.role)) continue;
    await navigator.locks
      .request(storageName("roster"), () => reconcile(vault, team))
      .catch((error) => {
        if (!failedWith(error, 404, 409)) throw error; // another admin was quicker, and their change brings a hint
      });
  }
}
