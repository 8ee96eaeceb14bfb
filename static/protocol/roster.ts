// A team's roster: a signed, numbered chain that says whose vault has which keys.

import { ProtocolError, sha256, toBase64 } from "./encoding";
import { claims, publicKeys, verify } from "./identity";

export const ROLES = ["owner", "admin", "member", "viewer"] as const;
export type Role = (typeof ROLES)[number];
export const administers = (role?: Role): boolean => role === "owner" || role === "admin";

export interface Member {
  keys: string;
  role: Role;
}

/** No role means a removal. */
export interface Change {
  user: string;
  keys?: string;
  role: Role | null;
  invitation?: string;
}

interface Entry extends Change {
  team: string;
  number: number;
  after: string;
  by: string;
}

export class Roster {
  readonly members = new Map<string, Member>();
  /** Each entry, with the hash that the next one must quote. */
  readonly history: (Entry & { head: string })[] = [];

  /** `root` is the founder's keys, pinned through a secret that the server never saw. */
  constructor(
    readonly team: string,
    readonly root: string,
  ) {}

  /** What the next entry must say of its place in the chain. */
  get next(): Pick<Entry, "team" | "number" | "after"> {
    return { team: this.team, number: this.history.length + 1, after: this.history.at(-1)?.head ?? "" };
  }

  async append(entry: string): Promise<void> {
    const fields = await verify<Entry>(this.signer(entry), "roster", entry, this.next);
    const { user, keys = "", role } = fields;
    if (!this.history.length && (keys !== this.root || role !== "owner")) {
      throw new ProtocolError("a roster must start with its founder");
    }
    if (role === null || role === undefined) {
      this.members.delete(user);
    } else if (ROLES.includes(role)) {
      await publicKeys(keys);
      for (const member of this.members.values()) if (role === "owner" && member.role === role) member.role = "admin";
      this.members.set(user, { keys, role });
    } else {
      throw new ProtocolError("a role is unknown");
    }
    this.history.push({ ...fields, head: toBase64(await sha256(entry)) });
  }

  /** For what must stay usable after its author has left. */
  async verifyByAnyoneEver<T extends object>(purpose: string, statement: string, expected: Partial<T>): Promise<T> {
    const { by } = claims<{ by: string }>(statement);
    for (const { keys } of this.history.filter((entry) => entry.user === by && entry.role)) {
      const fields = await verify<T>(keys ?? "", purpose, statement, { ...expected, team: this.team }).catch(
        () => null,
      );
      if (fields) return fields;
    }
    throw new ProtocolError(`the ${purpose} statement is not signed by a member of the team`);
  }

  private signer(entry: string): string {
    if (!this.history.length) return this.root;
    const signer = this.members.get(claims<Entry>(entry).by);
    if (!signer || !administers(signer.role)) throw new ProtocolError("a roster entry is not signed by an admin");
    return signer.keys;
  }
}
