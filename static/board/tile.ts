// One session on the board. The same element is a row in the list.

import { path, username } from "../app/site";
import { type Card, openEnvelope, STATES } from "../cards/envelope";
import type { Identity } from "../protocol/identity";
import { element, fill, instance, part } from "../ui/dom";
import { describe } from "../ui/errors";
import { showAge } from "../ui/time";
import { isOver, type Session } from "./sessions";

export type Group = "attention" | "running" | "offline" | "over";

const PRESENCES = { online: "Online", offline: "Offline", ended: "Ended", interrupted: "Interrupted" };
const MOST_URGENT_FIRST = ["needs_permission", "error", "waiting_for_input"];

export class Tile {
  readonly element = instance("tile");
  searchText = "";
  private card?: Card;
  private opened: string | null = null;
  private note = "";
  private shown = "";

  constructor(
    public session: Session,
    private readonly namesTeams: boolean,
  ) {
    part<HTMLAnchorElement>(this.element, "name").href = path(`sessions/${session.id}/`);
    this.element.dataset.id = session.id;
  }

  get isMine(): boolean {
    return this.session.owner === username;
  }

  /** Negative when it needs nobody. A machine that is away cannot say what is true now. */
  get urgency(): number {
    return this.session.presence === "online" ? MOST_URGENT_FIRST.indexOf(this.card?.state ?? "") : -1;
  }

  get group(): Group {
    if (this.urgency >= 0) return "attention";
    return isOver(this.session) ? "over" : this.session.presence === "online" ? "running" : "offline";
  }

  async update(session: Session, vault: Identity | null): Promise<void> {
    const { envelope } = session;
    if (!envelope || !vault) {
      [this.card, this.opened, this.note] = [undefined, null, envelope ? "Unlock your vault to see its card." : ""];
    } else if (envelope !== this.opened) {
      try {
        [this.card, this.opened, this.note] = [await openEnvelope(vault, session, envelope), envelope, ""];
      } catch (error) {
        [this.card, this.opened, this.note] = [undefined, null, describe(error)];
      }
    }
    this.session = session;
    this.render();
  }

  private render(): void {
    const { session, card, element: root } = this;
    const isOnline = session.presence === "online";
    showAge(part(root, "age"), card?.at ?? Date.parse(isOnline ? session.created_at : session.changed_at));
    const all = JSON.stringify([session, this.note, card?.at]);
    if (all === this.shown) return;
    this.shown = all;
    const people = [
      card?.machine ?? session.machine,
      this.namesTeams && session.team_name,
      !this.isMine && session.owner,
    ];
    const place = [card?.folder, card?.branch, ...people].filter(Boolean).join(" · ");
    const [kind, status] = this.status();
    const note = card?.withheld ? `Its text is withheld: it held ${card.withheld}.` : this.note;
    const texts = { title: card?.title ?? "", summary: card?.summary ?? "", source: card?.source ?? "", note };
    fill(root, { name: session.name, status, place, ...texts });
    part(root, "place").title = place;
    part(root, "status").dataset.status = root.dataset.status = kind;
    part(root, "card").hidden = !card && !note;
    part(root, "warning").hidden = !card;
    part(root, "headline").textContent = card?.title ?? card?.summary ?? note;
    part(root, "manage").ariaLabel = `${this.isMine ? "Manage" : "Leave"} ${session.name}`;
    part(root, "chips").replaceChildren(...this.chips());
    const words = [session.name, session.id, session.owner, status, place, texts.title, texts.summary];
    this.searchText = words.join(" ").toLowerCase();
  }

  private status(): [string, string] {
    const { session, card } = this;
    if (card && (session.presence === "online" || (session.presence === "ended" && card.state === "finished"))) {
      return [card.state, STATES[card.state]];
    }
    return session.exit_code ? ["error", `Exit ${session.exit_code}`] : [session.presence, PRESENCES[session.presence]];
  }

  private chips(): HTMLElement[] {
    const { session } = this;
    const chip = (text: string, kind = "") => Object.assign(element("span", text), { className: `chip ${kind}` });
    const has = (wanted: string) => session.consents.some(({ kind, granted }) => granted && kind === wanted);
    if (isOver(session)) return [];
    const chips = session.rotation_pending ? [chip("New keys pending", "warn")] : [];
    if (!this.isMine) {
      return [
        ...chips,
        chip(session.shares.find(({ user }) => user === username)?.may_type ? "Can type" : "View only"),
      ];
    }
    if (session.consents.some(({ asked_by }) => asked_by)) chips.push(chip("Consent requested", "warn"));
    if (has("agent_access")) chips.push(chip("Agent access"));
    const [first, ...more] = session.shares;
    if (first) chips.push(chip(`Shared with ${more.length ? more.length + 1 : first.user}`));
    if (!has("summaries")) chips.push(instance("turn-on"));
    return chips;
  }
}
