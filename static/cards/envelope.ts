// Opening an envelope: it must be this session's, this owner's, signed by its machine, and no older than one seen.

import { refuseOlder } from "../app/highest";
import { username } from "../app/site";
import type { Session } from "../board/sessions";
import { fromJson, ProtocolError } from "../protocol/encoding";
import { type Identity, verify } from "../protocol/identity";
import { machineOfSession } from "../team/machines";
import { MAX_SUMMARY, MAX_TITLE, refusal } from "./gate";

export const STATES = {
  needs_permission: "Needs permission",
  error: "Error",
  waiting_for_input: "Waiting for input",
  working: "Working",
  idle: "Idle",
  finished: "Finished",
};
export type State = keyof typeof STATES;

interface Content {
  state: State;
  source: string;
  title: string | null;
  summary: string | null;
  folder: string;
  branch: string;
}

export interface Card extends Content {
  at: number;
  /** The one that signed it. */
  machine: string;
  /** Why its text is not shown. */
  withheld: string | null;
}

interface Envelope {
  session: string;
  owner: string;
  generation: number;
  at: number;
  card: string;
  summary?: string | null;
}

export async function openEnvelope(vault: Identity, session: Session, statement: string): Promise<Card> {
  const { id, generation } = session;
  const { keys, name } = await machineOfSession(vault, session);
  const envelope = await verify<Envelope>(keys, "envelope", statement, { session: id, owner: username, generation });
  const content = fromJson<Content>(await vault.unseal(envelope.card, "card", id, username, generation));
  if (envelope.summary) {
    const { title, summary } = fromJson<Content>(
      await vault.unseal(envelope.summary, "summary", id, username, generation),
    );
    Object.assign(content, { title, summary, source: "Attested model" });
  }
  refuseOlder(`envelope/${id}`, envelope.at);
  if (!Object.hasOwn(STATES, content.state)) throw new ProtocolError("its state is unknown");
  const withheld =
    refusal(String(content.title ?? ""), MAX_TITLE) ?? refusal(String(content.summary ?? ""), MAX_SUMMARY);
  return { ...content, ...(withheld && { title: null, summary: null }), at: envelope.at, machine: name, withheld };
}
