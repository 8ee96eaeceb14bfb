// Sessions as the API gives them, and the grants that their owner signs.

import { call } from "../app/api";
import type { Certified } from "../team/machines";
import { keysOf, myTeam, rosterOf } from "../team/teams";
import { needVault } from "../vault/unlock";

export type Presence = "online" | "offline" | "ended" | "interrupted";

export interface Session extends Certified {
  id: string;
  name: string;
  presence: Presence;
  exit_code: number | null;
  created_at: string;
  changed_at: string;
  owner: string;
  machine: string;
  team_name: string;
  writable: boolean;
  rotation_pending: boolean;
  counter: number;
  generation: number;
  envelope: string | null;
  shares: { user: string; may_type: boolean }[];
  consents: { kind: string; granted: boolean; asked_by: string; challenge: string }[];
}

export type SessionWithKeys = Session & { grant: string | null };

export const isOver = ({ presence }: Session): boolean => presence === "ended" || presence === "interrupted";

export const fetchSession = (id: string): Promise<SessionWithKeys> => call("GET", `sessions/${id}/`);

async function grant(session: Session, purpose: string, route: string, fields: object): Promise<void> {
  const counter = Math.max(Date.now(), session.counter + 1);
  const statement = await (await needVault()).sign(purpose, {
    session: session.id,
    counter,

    ...fields,
  });
  await call("PUT", `sessions/${session.id}/${route}/`, { statement });
}

async function person(session: Session, user: string): Promise<{ user: string; keys: string }> {
  return { user, keys: keysOf(await rosterOf(await needVault(), await myTeam(session.team)), user) };
}

export const share = async (session: Session, user: string, mayType: boolean): Promise<void> =>
  grant(session, "share", `shares/${encodeURIComponent(user)}`, {
    ...(await person(session, user)),
    may_type: mayType,
  });

export const unshare = (session: Session, user: string): Promise<void> =>
  call("DELETE", `sessions/${session.id}/shares/${encodeURIComponent(user)}/`);

export const handOver = async (session: Session, user: string): Promise<void> =>
  grant(session, "handover", `owner/${encodeURIComponent(user)}`, await person(session, user));

export const setConsent = (session: Session, kind: string, granted: boolean): Promise<void> =>
  granted
    ? grant(session, "consent", `consents/${kind}`, {
        kind,
        challenge: session.consents.find((each) => each.kind === kind)?.challenge,
      })
    : call("DELETE", `sessions/${session.id}/consents/${kind}/`);
