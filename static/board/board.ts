// The board's tiles: kept current, filtered, and sorted into groups.

import { all } from "../app/api";
import { EVERYTHING, follow } from "../app/hints";
import { fill, part, place } from "../ui/dom";
import { unlocked, whenUnlocked } from "../vault/state";
import type { Session } from "./sessions";
import { Tile } from "./tile";

const SUBJECT = "session.";
const AT_ONCE = 60; // a screenful shows before the rest is decrypted

/** Chromium draws nothing while decryptions keep finishing. A hidden tab has no frames, so there is a limit. */
const painted = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 200);
  });

export class Board {
  readonly tiles = new Map<string, Tile>();
  private readonly filters: HTMLFormElement;

  constructor(private readonly root: HTMLElement) {
    this.filters = part(root, "filters");
    this.filters.addEventListener("input", () => this.arrange());
    this.filters.addEventListener("submit", (event) => event.preventDefault());
    const { again } = follow(
      (subject) => subject.startsWith(SUBJECT),
      (subjects) => this.read(subjects),
    );
    void unlocked().then((vault) => void (vault || whenUnlocked().then(again)));
  }

  private async read(subjects: Set<string>): Promise<void> {
    const named = [...subjects].map((subject) => subject.slice(SUBJECT.length));
    const ids = subjects.has(EVERYTHING) || named.length > 100 ? null : named;
    const sessions = await all<Session>(
      "sessions/",
      (ids ?? []).map((id) => ["id", id]),
    );
    const gone = new Set(ids ?? this.tiles.keys());
    const isFirstLoad = !this.tiles.size;
    const namesTeams = this.filters.elements.namedItem("team") !== null;
    const vault = await unlocked();
    for (let start = 0; start < sessions.length; start += AT_ONCE) {
      const updates = sessions.slice(start, start + AT_ONCE).map(async (session) => {
        const tile = this.tiles.get(session.id) ?? new Tile(session, namesTeams);
        await tile.update(session, vault);
        this.tiles.set(session.id, tile);
        gone.delete(session.id);
      });
      await Promise.all(updates);
      if (isFirstLoad && !start && sessions.length > 2 * AT_ONCE) {
        this.arrange();
        await painted();
      }
    }
    for (const id of gone) this.tiles.delete(id);
    this.arrange();
  }

  private matching(): Tile[] {
    const chosen = Object.fromEntries(new FormData(this.filters)) as Record<string, string>;
    const words = (chosen.search ?? "").toLowerCase().split(/\s+/);
    return [...this.tiles.values()].filter(
      (tile) =>
        words.every((word) => tile.searchText.includes(word)) &&
        (!chosen.team || chosen.team === tile.session.team) &&
        (!chosen.whose || (chosen.whose === "mine") === tile.isMine) &&
        (!chosen.group || chosen.group === tile.group),
    );
  }

  private arrange(): void {
    const focused = document.activeElement as HTMLElement | null;
    const tiles = this.matching().sort(
      (a, b) => a.urgency - b.urgency || (a.session.created_at < b.session.created_at ? 1 : -1),
    );
    for (const section of this.root.querySelectorAll<HTMLElement>("[data-group]")) {
      const members = tiles.filter((tile) => tile.group === section.dataset.group);
      section.hidden = !members.length;
      fill(section, { count: String(members.length) });
      place(
        part(section, "tiles"),
        members.map((tile) => tile.element),
      );
    }
    if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
    part(this.root, "empty").hidden = this.tiles.size > 0;
    part(this.root, "no-match").hidden = tiles.length > 0 || !this.tiles.size;
    part(this.root, "clean-up").hidden = !tiles.some((tile) => tile.isMine && tile.group === "over");
    const waiting = [...this.tiles.values()].filter((tile) => tile.urgency >= 0).length;
    document.title = `${waiting ? `(${waiting}) ` : ""}Board · Shellboard`;
    this.root.ariaBusy = null;
    this.root.dispatchEvent(new Event("arranged"));
  }
}
