// The dialog in which an owner renames, shares, hands over and consents.

import { call, failedWith } from "../app/api";
import { follow } from "../app/hints";
import { username } from "../app/site";
import { myTeam, type Team, type Teammate, teammates } from "../team/teams";
import { element, fill, instance, onAction, part } from "../ui/dom";
import { toast } from "../ui/errors";
import { confirmThen, onSubmit, openDialog } from "../ui/forms";
import { fetchSession, handOver, isOver, type Session, setConsent, share, unshare } from "./sessions";

function showConsents(dialog: HTMLElement, session: Session, team: Team): void {
  for (const { kind, granted, asked_by } of session.consents) {
    const [row, forbidden] = [part(dialog, kind), team.forbidden.includes(kind)];
    Object.assign(part(row, "switch"), { checked: granted, disabled: forbidden || (isOver(session) && !granted) });
    fill(row, { note: forbidden ? `Forbidden in ${team.name}.` : asked_by && `${asked_by} asks you to turn this on.` });
    part(row, "decline").hidden = !asked_by;
  }
}

function showPeople(dialog: HTMLElement, session: Session, mates: Teammate[]): void {
  const rows = session.shares.map(({ user, may_type }) => {
    const row = instance("share");
    row.dataset.user = user;
    fill(row, { user });
    Object.assign(part(row, "access"), { value: may_type ? "type" : "view", ariaLabel: `Access of ${user}` });
    part(row, "unshare").ariaLabel = `Unshare with ${user}`;
    return row;
  });
  part(dialog, "shares").replaceChildren(...rows);
  const others = isOver(session) ? [] : mates.filter((mate) => mate.confirmed && mate.username !== username);
  const choices = {
    share: others.filter((mate) => !session.shares.some(({ user }) => user === mate.username)),
    "hand-over": others.filter((mate) => mate.role !== "viewer"),
  };
  for (const [name, people] of Object.entries(choices)) {
    const select = part<HTMLSelectElement>(dialog, `${name}-user`);
    const chosen = select.value;
    select.replaceChildren(...people.map((mate) => element("option", mate.username)));
    if (people.some((mate) => mate.username === chosen)) select.value = chosen;
    part(dialog, `${name}-form`).hidden = !people.length;
  }
  part(dialog, "alone").hidden = others.length > 0 || isOver(session);
  part(dialog, "rotating").hidden = !session.rotation_pending || isOver(session);
}

function leave(session: Session): Promise<void> {
  const text = `${session.owner} shares it with you. Only they can share it again.`;
  return confirmThen(`Leave ${session.name}?`, text, "Leave", () => unshare(session, username));
}

export async function manage(id: string): Promise<void> {
  let session: Session = await fetchSession(id);
  if (session.owner !== username) return leave(session);
  const [team, mates] = await Promise.all([myTeam(session.team), teammates(session.team)]);
  const dialog = openDialog("manage");
  const form = (name: string) => part<HTMLFormElement>(dialog, `${name}-form`);
  const userOf = (control: HTMLElement) => control.closest("li")?.dataset.user ?? "";
  let shown = "";

  function show(latest: Session, now: Team, people: Teammate[]): void {
    session = latest;
    const all = JSON.stringify([latest, now, people]);
    if (all === shown) return; // or a refresh would take the focus from a row
    shown = all;
    fill(dialog, { title: session.name });
    showConsents(dialog, session, now);
    showPeople(dialog, session, people);
    part(dialog, "remove").hidden = session.presence === "online";
  }

  async function refresh(): Promise<void> {
    try {
      show(...(await Promise.all([fetchSession(id), myTeam(team.id), teammates(team.id)])));
    } catch (error) {
      if (!failedWith(error, 404)) throw error;
      dialog.close();
    }
  }

  show(session, team, mates);
  part<HTMLInputElement>(dialog, "name").value = session.name;
  dialog.addEventListener(
    "close",
    follow((subject) => subject === `session.${id}` || subject === "teams", refresh).stop,
  );
  onSubmit(form("rename"), (value) =>
    call("PUT", `sessions/${id}/`, { name: value("name") }).then(() => toast("Renamed.")),
  );
  onSubmit(form("share"), (value) => share(session, value("user"), value("access") === "type"));
  onSubmit(form("hand-over"), async (value) => {
    const text =
      "You lose access. Its shares and consents end. It keeps running on the same machine, as the same user.";
    await confirmThen(`Hand it over to ${value("user")}?`, text, "Hand over", () => handOver(session, value("user")));
    dialog.close();
  });
  onAction(dialog, {
    consent: (box) =>
      setConsent(session, box.value, box.checked).catch((error) => {
        box.checked = !box.checked;
        throw error;
      }),
    decline: ({ value }) => setConsent(session, value, false),
    access: (select) =>
      share(session, userOf(select), select.value === "type").catch((error) => {
        select.value = select.value === "type" ? "view" : "type";
        throw error;
      }),
    unshare: (button) => unshare(session, userOf(button)),
    remove: () => call("DELETE", `sessions/${id}/`).then(() => dialog.close()),
  });
}
