// What stands around the terminal: its state, who is here, who has control, and notices.

import type { State } from "../protocol/viewer";
import { element, part } from "../ui/dom";

export type Phase = "connecting" | "live" | "reconnecting" | "offline" | "finished" | "interrupted" | "closed";

const LABELS: Record<Phase, string> = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Reconnecting",
  offline: "Offline",
  finished: "Finished",
  interrupted: "Interrupted",
  closed: "No access",
};
const NOTICE_MS = 6000;

export class Chrome {
  private noticeTimer?: number;

  constructor(
    private readonly root: HTMLElement,
    private readonly mayType: boolean,
  ) {
    root.dataset.access = mayType ? "type" : "view";
    part(root, "dismiss").addEventListener("click", () => this.notify(""));
  }

  get phase(): Phase {
    return this.root.dataset.phase as Phase;
  }

  get notice(): string {
    return part(this.root, "notice-text").textContent ?? "";
  }

  /** `explanation` stays for as long as the phase does. */
  enter(phase: Phase, explanation = ""): void {
    this.root.dataset.phase = phase;
    part(this.root, "phase").textContent = LABELS[phase];
    part(this.root, "explanation").textContent = explanation;
  }

  /** In place of a terminal that there is no way to show. */
  stop(phase: Phase, title: string, advice: string): void {
    this.enter(phase);
    this.root.dataset.stopped = "";
    part(this.root, "stop-title").textContent = title;
    part(this.root, "stop-advice").textContent = advice;
  }

  show(state: State): void {
    const { root } = this;
    if (!root.closest(".panel")) document.title = `${state.name} · Shellboard`;
    part(root, "name").textContent = state.name;
    const holder = state.mine ? "You have control" : `${state.holder ?? "Nobody"} has control`;
    part(root, "holder").textContent = this.mayType ? holder : `View only · ${holder}`;
    part(root, "take").hidden = !this.mayType || state.mine;
    part(root, "release").hidden = !state.mine;
    part(root, "viewer-count").textContent = `${state.viewer_count} watching`;
    const unnamed = state.viewer_count - 1 - state.viewers.length;
    const names = ["You", ...state.viewers, ...(unnamed > 0 ? [`and ${unnamed} more`] : [])];
    part(root, "viewers").replaceChildren(...names.map((name) => element("li", name)));
  }

  showLatency(milliseconds: number): void {
    part(this.root, "latency").textContent = `${Math.max(Math.round(milliseconds), 1)} ms`;
  }

  /** A notice that is `lasting` stays until it is dismissed. */
  notify(text: string, lasting = false): void {
    clearTimeout(this.noticeTimer);
    part(this.root, "notice").hidden = !text;
    part(this.root, "notice-text").textContent = text;
    if (text && !lasting) this.noticeTimer = setTimeout(() => this.notify(""), NOTICE_MS);
  }
}
