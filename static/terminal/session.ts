// A session on a page: its screen, its connection and its chrome, joined up.

import { type Bytes, utf8 } from "../protocol/encoding";
import type { SessionKeys } from "../protocol/keys";
import { MAX_PASTE, type Size, Up } from "../protocol/messages";
import type { Goodbye } from "../protocol/packets";
import type { State } from "../protocol/viewer";
import { part } from "../ui/dom";
import { Burst } from "./burst";
import { Chrome } from "./chrome";
import { Connection, type Watcher } from "./connection";
import { wireControls } from "./controls";
import { Echo } from "./echo";
import { KeyBar } from "./keybar";
import { Layout } from "./layout";
import { mount } from "./mount";
import { Screen } from "./screen";
import { scrollByTouch } from "./touch";

// Focus and mouse reports are not typing, so they take the lease from nobody.
const PASSIVE = /^\x1b\[(?:[IO]$|<|M)/;
const KEYS_LOST = "Some of your keys may not have arrived. Pause, and check the line before you press Enter.";

/** A title and advice, for each reason that the relay may give. */
export type Refusals = Record<string, [string, string]>;

const LINK_REFUSALS: Refusals = {
  unknown_session: [
    "There is no such session",
    "Check the link. If it is right, the session's machine has not reached this server yet: reload in a moment.",
  ],
  wrong_key: [
    "This link's key does not fit",
    "The part after # is wrong, or the session's links were rotated. Ask for a new link.",
  ],
};

export class SessionView implements Watcher {
  private readonly screen = new Screen();
  private readonly echo = new Echo(this.screen.terminal);
  private readonly chrome: Chrome;
  private readonly layout: Layout;
  private readonly connection: Connection;
  private hasOutput = false;
  private hadControl = false;
  private skipped = 0;

  constructor(
    private readonly root: HTMLElement,
    socketUrl: string,
    private readonly keys: SessionKeys,
    viewerName: string,
    private readonly refusals = LINK_REFUSALS,
    private readonly burst = new Burst(),
  ) {
    const { terminal } = this.screen;
    const pane = part(root, "pane");
    this.chrome = new Chrome(root, keys.writeSecret !== null);
    this.layout = new Layout(terminal, pane, (size) => this.connection.viewer?.resize(size));
    this.connection = new Connection(socketUrl, keys, viewerName, this);
    void mount(terminal, part(root, "screen"));
    scrollByTouch(terminal, pane);
    wireControls(root, this.screen, this.layout, this.chrome);
    this.wireInput(pane);
  }

  close(): void {
    if (this.connection.viewer?.keysInDoubt) this.burst.lose();
    this.connection.close();
    this.echo.clear();
    this.layout.close();
    this.screen.terminal.dispose();
  }

  preferredSize(): Size {
    return this.layout.preferredSize;
  }

  output(size: Size, data: Bytes): void {
    this.screen.output(size, data);
  }

  snapshot(size: Size, data: Bytes, skipped: number): void {
    this.hasOutput = true;
    this.echo.clear();
    this.screen.snapshot(size, data, skipped > 0);
    if (skipped) {
      this.skipped = skipped + (this.chrome.notice.startsWith("Skipped") ? this.skipped : 0);
      const amount =
        this.skipped < 1e6 ? `${Math.ceil(this.skipped / 1e3)} kB` : `${(this.skipped / 1e6).toFixed(1)} MB`;
      this.chrome.notify(`Skipped ${amount} of output to keep up. The screen is current.`, true);
    }
  }

  drained(): Promise<void> {
    return this.screen.drained();
  }

  stateChanged(state: State): void {
    // Taking the lease back, even from this page's own dead link, discards what was typed ahead.
    if (this.chrome.phase !== "live" && this.hadControl && this.connection.viewer?.otherHolder) this.burst.lose();
    this.hadControl = state.mine;
    this.goLive();
    this.chrome.show(state);
    if (!state.was_mine) this.echo.clear();
  }

  hostOffline(): void {
    this.chrome.enter("offline", "The session's machine is offline. This page resumes when it is back.");
  }

  latencyMeasured(milliseconds: number): void {
    this.chrome.showLatency(milliseconds);
    this.echo.measured(milliseconds);
  }

  reconnecting(keysInDoubt: boolean): void {
    this.echo.clear();
    this.chrome.enter("reconnecting", "The connection was lost. Reconnecting; the program keeps running.");
    if (keysInDoubt) this.burst.lose();
  }

  finished(exitCode: number | null): void {
    this.end("finished", `Finished with exit status ${exitCode}`, "Its screen is no longer kept.");
  }

  refused({ reason, detail }: Goodbye): void {
    if (reason === "interrupted") {
      this.end("interrupted", "Interrupted: the broker on its machine stopped", "Nothing was run again.");
    } else {
      this.screen.terminal.reset();
      this.chrome.stop("closed", ...(this.refusals[reason] ?? ["The server refused this link", detail]));
    }
  }

  private goLive(): void {
    this.chrome.enter("live", this.burst.needsChecking && this.keys.writeSecret ? KEYS_LOST : "");
  }

  private end(phase: "finished" | "interrupted", what: string, advice: string): void {
    this.screen.terminal.write("\x18\x1b[?25l");
    if (this.hasOutput) this.chrome.enter(phase, `${what}.`);
    else this.chrome.stop(phase, what, advice);
  }

  private wireInput(pane: HTMLElement): void {
    const { root } = this;
    const { terminal } = this.screen;
    const keyBar = new KeyBar(part(root, "keys"), terminal);
    terminal.onData((data) => this.type(utf8(PASSIVE.test(data) ? data : keyBar.modify(data)), PASSIVE.test(data)));
    terminal.onBinary((data) =>
      this.type(
        Uint8Array.from(data, (c) => c.charCodeAt(0)),
        true,
      ),
    );
    // In a full-screen program the wheel turns into arrow keys.
    terminal.attachCustomWheelEventHandler(() => {
      if (terminal.buffer.active.type === "normal" || this.connection.viewer?.state?.was_mine) return true;
      if (this.connection.viewer?.mayType)
        this.chrome.notify("This program scrolls itself. Take control to scroll it.");
      return false;
    });
    pane.addEventListener("click", () => this.keys.writeSecret && terminal.focus());
    part(root, "take").addEventListener("click", () => {
      this.connection.viewer?.command(Up.TAKE);
      this.burst.restart();
      terminal.focus();
    });
    part(root, "checked").addEventListener("click", () => {
      this.burst.needsChecking = false;
      this.goLive();
      terminal.focus();
    });
    part(root, "release").addEventListener("click", () => this.connection.viewer?.command(Up.RELEASE));
    part(root, "end").addEventListener("click", () => {
      part(root, "menu").hidePopover();
      if (!confirm("End this session, and every process that it started?")) return;
      this.connection.viewer?.command(Up.TAKE);
      this.connection.viewer?.command(Up.KILL);
    });
    if (!this.keys.writeSecret && terminal.textarea) terminal.textarea.inputMode = "none";
    if (matchMedia("(pointer: fine)").matches) terminal.focus();
  }

  private type(data: Bytes, passive: boolean): void {
    const { viewer } = this.connection;
    const state = viewer?.state;
    if (passive) {
      if (state?.was_mine) viewer?.type(data, true);
      this.echo.clear(); // a click may have moved to a password field
      return;
    }
    this.burst.pressed(data, Date.now());
    if (!this.keys.writeSecret) {
      this.chrome.notify("You can only watch here. To type, ask the session's owner.");
    } else if (!viewer || !state) {
      this.burst.lose();
      this.chrome.notify(
        `${this.chrome.phase === "finished" ? "The session is over" : "Not connected"}: that was not sent.`,
      );
    } else if (viewer.otherHolder) {
      this.burst.refuse();
      this.chrome.notify(`${viewer.otherHolder} has control. Take control to type.`);
    } else if (viewer.queuedInput + data.length > MAX_PASTE) {
      this.chrome.notify(`A paste can be ${MAX_PASTE >> 20} MiB at most. Nothing was sent.`, true);
    } else {
      const hadWarning = this.burst.needsChecking;
      if (this.burst.admits(data)) {
        viewer.type(data);
        this.echo.typed(new TextDecoder().decode(data));
      }
      if (hadWarning !== this.burst.needsChecking && viewer.mayType) this.goLive();
    }
  }
}
