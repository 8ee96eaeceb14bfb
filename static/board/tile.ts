// One session on the board. The same element is a row in the list.

import { path, username } from "../app/site";
import { element, fill, instance, part } from "../ui/dom";
import { ago } from "../ui/time";
import { isOver, type Session } from "./sessions";

export type Group = "running" | "offline" | "over";

const PRESENCES = { online: "Online", offline: "Offline", ended: "Ended", interrupted: "Interrupted" };

export class Tile {
  readonly element = instance("tile");
  readonly link = part<HTMLAnchorElement>(this.element, "name");
  session!: Session;
  searchText = "";
  private shown = "";

  constructor(
    session: Session,
    private readonly namesTeams: boolean,
  ) {
    this.link.href = path(`sessions/${session.id}/`);
    this.element.dataset.id = session.id;
    this.update(session);
  }

  get isMine(): boolean {
    return this.session.owner === username;
  }

  get group(): Group {
    return isOver(this.session) ? "over" : this.session.presence === "online" ? "running" : "offline";
  }

  update(session: Session): void {
    this.session = session;
    const age = ago(Date.parse(session.presence === "online" ? session.created_at : session.changed_at));
    const all = JSON.stringify([session, age]);
    if (all === this.shown) return;
    this.shown = all;
    const place = [session.machine, this.namesTeams && session.team_name, !this.isMine && session.owner].filter(
      Boolean,
    );
    const status = session.exit_code ? `Exit ${session.exit_code}` : PRESENCES[session.presence];
    fill(this.element, { name: session.name, status, place: place.join(" · "), age });
    part(this.element, "status").dataset.status = session.exit_code ? "error" : session.presence;
    part(this.element, "manage").ariaLabel = `${this.isMine ? "Manage" : "Leave"} ${session.name}`;
    part(this.element, "chips").replaceChildren(...this.chips());
    this.searchText = [session.name, session.id, session.owner, status, ...place].join(" ").toLowerCase();
  }

  private chips(): HTMLElement[] {
    const { session } = this;
    const chip = (text: string, kind = "") => Object.assign(element("span", text), { className: `chip ${kind}` });
    if (isOver(session)) return [];
    const chips = session.rotation_pending ? [chip("New keys pending", "warn")] : [];
    if (!this.isMine) {
      return [
        ...chips,
        chip(session.shares.find(({ user }) => user === username)?.may_type ? "Can type" : "View only"),
      ];
    }
    if (session.consents.some(({ asked_by }) => asked_by)) chips.push(chip("Consent requested", "warn"));
    if (session.consents.some(({ kind, granted }) => granted && kind === "agent_access"))
      chips.push(chip("Agent access"));
    const [first, ...more] = session.shares;
    if (first) chips.push(chip(`Shared with ${more.length ? more.length + 1 : first.user}`));
    return chips;
  }
}
