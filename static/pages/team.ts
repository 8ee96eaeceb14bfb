// The Team page: members, roles and invitations.

import { all, call } from "../app/api";
import { keepRendered, startShell } from "../app/shell";
import { path, storageName, username } from "../app/site";
import type { Role } from "../protocol/roster";
import { type Invitation, invite, newcomerOf } from "../team/invitations";
import { changeRoster, createTeam, keysOf, myTeam, restartRoster, rosterOf } from "../team/teams";
import { onAction, part } from "../ui/dom";
import { toast, UserError } from "../ui/errors";
import { answerOf, confirmThen, copy, openDialog } from "../ui/forms";
import { needVault } from "../vault/unlock";

const teamId = part(document, "rendered").dataset.team ?? "";
const CUT_OFF = "machines are revoked, and every session that was shared with";

function showLink(link: string): void {
  onAction(openDialog("invitation", { link }), { copy: (button) => copy(link, button) });
}

async function setRole(user: string, role: Role): Promise<void> {
  const vault = await needVault();
  const roster = await rosterOf(vault, await myTeam(teamId));
  await changeRoster(vault, roster, { user, keys: keysOf(roster, user), role });
}

const remove = (user: string) => call("DELETE", `teams/${teamId}/members/${encodeURIComponent(user)}/`);

startShell();
keepRendered((subject) => subject === "teams");
onAction(document.body, {
  async invite() {
    const [vault, team] = [await needVault(), await myTeam(teamId)];
    showLink(
      await answerOf(openDialog("invite"), (value) => invite(vault, team, value("role") as Role, value("note"))),
    );
  },

  async "invite-again"({ value: user, dataset }) {
    showLink(await invite(await needVault(), await myTeam(teamId), dataset.role as Role, user, user));
  },

  withdraw: ({ value }) => call("DELETE", `teams/${teamId}/invitations/${value}/`),

  async vouch({ value }) {
    const vault = await needVault();
    const roster = await rosterOf(vault, await myTeam(teamId));
    const invitation = (await all<Invitation>(`teams/${teamId}/invitations/`)).find(({ id }) => id === value);
    if (!invitation) return;
    const newcomer = await newcomerOf(vault, roster, invitation);
    if (!newcomer) throw new UserError(`Ask ${invitation.invited_by}, who made this invitation, to confirm it.`);
    const { user } = newcomer.change;
    const warning = `${user} was on this roster before, with another vault. Ask them whether they used the invitation.`;
    // The roster may have moved on meanwhile, as this page signs removals by itself.
    const add = () =>
      navigator.locks.request(storageName("roster"), async () =>
        changeRoster(vault, await rosterOf(vault, await myTeam(teamId)), newcomer.change),
      );
    await (newcomer.takesOldName ? confirmThen(`Is this really ${user}?`, warning, "Confirm", add) : add());
  },

  async role(select) {
    const [{ user = "", role: before = "" }, role] = [select.dataset, select.value as Role];
    select.value = before; // the page follows once the server has it
    const change = () => setRole(user, role);
    const loss = "Their machines in this team are revoked, and they lose sessions in which they could type.";
    await (role === "viewer" ? confirmThen(`Make ${user} a viewer?`, loss, "Make viewer", change) : change());
    toast(`${user} is now ${role === "admin" ? "an" : "a"} ${role}.`);
  },

  "hand-over": ({ value: user }) =>
    confirmThen(`Hand the team over to ${user}?`, "You stay, as an admin.", "Hand over", () => setRole(user, "owner")),

  remove: ({ value: user }) =>
    confirmThen(`Remove ${user}?`, `Their ${CUT_OFF} them gets new keys.`, "Remove", () => remove(user)),

  leave: () => confirmThen("Leave this team?", `Your ${CUT_OFF} you gets new keys.`, "Leave", () => remove(username)),

  async restart() {
    const vault = await needVault();
    const loss = "Every member must be invited again, and every machine linked again. All sharing ends.";
    await confirmThen("Start the roster again?", loss, "Start again", () => restartRoster(vault, teamId));
  },

  async "new-team"() {
    const vault = await needVault();
    const team = await answerOf(openDialog("new-team"), (value) => createTeam(vault, value("name")));
    location.assign(path(`teams/${team.id}/`));
  },
});
