// The browser's end of linking a machine, and checking one that is linked.

import { call, failedWith } from "../app/api";
import { highest, refuseOlder } from "../app/highest";
import { username } from "../app/site";
import { type Bytes, ProtocolError } from "../protocol/encoding";
import { type Identity, verify } from "../protocol/identity";
import { handleOf, lock, unlock } from "../protocol/lockbox";
import { UserError } from "../ui/errors";
import { keysOf, recentRoster, rootOf, type Team } from "./teams";

export interface Machine {
  name: string;
  keys: string;
}

export async function waitingMachine(secret: Bytes): Promise<Machine> {
  const { offer } = await call<{ offer: string }>("GET", `links/${await handleOf(secret, "link")}/`).catch((error) => {
    if (!failedWith(error, 404)) throw error;
    throw new UserError("No machine is waiting with this code. It lasts 15 minutes: run shellboard login again.");
  });
  return unlock(secret, "link-offer", offer);
}

export async function linkMachine(vault: Identity, secret: Bytes, { name, keys }: Machine, team: Team): Promise<void> {
  const machine = await handleOf(secret, "link");
  const pins = {
    user: username,
    keys: vault.keys,
    team: team.id,
    team_name: team.name,
    root: await rootOf(vault, team),
  };
  await call("PUT", `links/${machine}/`, {
    team: team.id,
    certificate: await vault.sign("machine", { machine, keys, team: team.id, name }),
    answer: await lock(secret, "link-answer", pins),
  });
}

export interface Certified {
  team: string;
  machine_user: string;
  certificate: string;
}

const CHECKED_MS = 10_000;
const checked = new Map<string, Promise<Machine>>();

/** A session's machine, if this vault or one on the roster vouches for it. A board asks this for every card. */
export function machineOf(vault: Identity, session: Certified): Promise<Machine> {
  const name = [session.team, session.machine_user, session.certificate].join(" ");
  const machine = checked.get(name) ?? check(vault, session);
  if (!checked.has(name)) setTimeout(() => checked.delete(name), CHECKED_MS);
  checked.set(name, machine);
  machine.catch(() => checked.delete(name));
  return machine;
}

/** A session stays on one person's machine, also when it is handed over. Else any teammate could sign for it. */
export async function machineOfSession(vault: Identity, session: Certified & { id: string }): Promise<Machine> {
  const [machine, name, user] = [await machineOf(vault, session), `host/${session.id}`, session.machine_user];
  if ((highest(name)?.mark ?? user) !== user) throw new ProtocolError("the session was on another person's machine");
  refuseOlder(name, 0, user);
  return { ...machine, name: user === username ? machine.name : `${user}'s ${machine.name}` };
}

async function check(vault: Identity, { team, machine_user, certificate }: Certified): Promise<Machine> {
  const signer =
    machine_user === username ? vault.keys : keysOf(await recentRoster(vault, team, machine_user), machine_user);
  return verify<Machine & { team: string }>(signer, "machine", certificate, { team });
}
