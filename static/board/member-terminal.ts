// A session's terminal for someone who has no link: its keys come sealed to their vault, and change under them.

import { failedWith, isPassing } from "../app/api";
import { refuseOlder } from "../app/highest";
import { follow } from "../app/hints";
import { socketUrl, username } from "../app/site";
import { fromUtf8 } from "../protocol/encoding";
import { type Identity, verify } from "../protocol/identity";
import type { SessionKeys } from "../protocol/keys";
import { fragmentOf, keysIn } from "../protocol/links";
import { machineOfSession } from "../team/machines";
import { Burst } from "../terminal/burst";
import { Chrome, type Phase } from "../terminal/chrome";
import { type Refusals, SessionView } from "../terminal/session";
import { fill, instance, onAction, part } from "../ui/dom";
import { describe } from "../ui/errors";
import { unlocked, whenUnlocked } from "../vault/state";
import { manage } from "./manage";
import { fetchSession, isOver, type SessionWithKeys } from "./sessions";

const NO_ACCESS: [string, string] = ["You no longer have access", "This session was unshared, handed over or removed."];
const NO_KEYS: [string, string] = [
  "Waiting for keys",
  "The session's machine seals them to you as soon as it is online.",
];
const REFUSALS: Refusals = { no_access: NO_ACCESS, unknown_session: NO_ACCESS, wrong_key: NO_KEYS };

interface Grant {
  session: string;
  user: string;
  epoch: number;
  sealed: string;
}

export class MemberTerminal {
  private readonly burst = new Burst(); // it outlasts a change of keys
  private view?: SessionView;
  private fragment = "";
  private isClosed = false;
  private stopFollowing = () => {};

  constructor(
    private readonly container: HTMLElement,
    private readonly id: string,
  ) {
    this.fresh();
    void unlocked().then((vault) => {
      if (vault || this.isClosed) return;
      this.stop("closed", "Your vault is locked", "Unlock it to open this terminal.");
      part(container, "unlock").hidden = false;
    });
    void whenUnlocked().then((vault) => {
      if (this.isClosed) return;
      this.stopFollowing = follow(
        (subject) => subject === `session.${id}`,
        () => this.refresh(vault),
      ).stop;
    });
  }

  close(): void {
    this.isClosed = true;
    this.stopFollowing();
    this.view?.close();
    this.container.replaceChildren();
  }

  private async refresh(vault: Identity): Promise<void> {
    try {
      const session = await fetchSession(this.id);
      if (session.grant) await this.open(vault, session, session.grant);
      else if (isOver(session) && !this.view) this.stop("finished", "This session is over", "Its screen is not kept.");
      else if (!this.view) this.stop("offline", ...NO_KEYS);
    } catch (error) {
      if (isPassing(error) || failedWith(error, 403)) throw error;
      if (failedWith(error, 404)) this.stop("closed", ...NO_ACCESS);
      else this.stop("closed", "This terminal was not opened", describe(error));
    }
  }

  private async open(vault: Identity, session: SessionWithKeys, statement: string): Promise<void> {
    const { id } = this;
    const machine = await machineOfSession(vault, session);
    const { epoch, sealed } = await verify<Grant>(machine.keys, "keys", statement, { session: id, user: username });
    refuseOlder(`keys/${id}`, epoch);
    const keys: SessionKeys = keysIn(id, fromUtf8(await vault.unseal(sealed, "keys", id, epoch, username)));
    if (this.isClosed || fragmentOf(keys) === this.fragment) return;
    const root = this.fresh();
    this.fragment = fragmentOf(keys);
    fill(root, { name: session.name, machine: machine.name });
    part(root, "manage").hidden = session.owner !== username;
    onAction(root, { manage: () => manage(id) });
    this.view = new SessionView(root, socketUrl(`ws/sessions/${id}/member`), keys, username, REFUSALS, this.burst);
  }

  private stop(phase: Phase, title: string, advice: string): void {
    if (!this.isClosed) new Chrome(this.fresh(), false).stop(phase, title, advice);
  }

  private fresh(): HTMLElement {
    this.view?.close();
    [this.view, this.fragment] = [undefined, ""];
    const root = instance("terminal");
    this.container.replaceChildren(root);
    return root;
  }
}
