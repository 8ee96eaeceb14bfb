// A pasted .env file.

import { UserError } from "../ui/errors";

const ENTRY =
  /(?:export[ \t]+)?([\w.-]+)[ \t]*=(?:[ \t]+#.*|[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?![ \t"'])(.*?))(?:[ \t]+#.*)?[ \t]*)$/my;
const BETWEEN = /(?:\s|#.*)*/y;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\", $: "$" };

/** Entries with no value are left out. */
export function parseDotenv(pasted: string): [string, string][] {
  const text = pasted.replace(/\r\n?/g, "\n");
  const entries = new Map<string, string>();
  for (let at = 0; ; at = ENTRY.lastIndex) {
    BETWEEN.lastIndex = at;
    BETWEEN.test(text);
    ENTRY.lastIndex = BETWEEN.lastIndex;
    if (BETWEEN.lastIndex === text.length) return [...entries].filter(([, value]) => value);
    const line = () => text.slice(0, BETWEEN.lastIndex).split("\n").length;
    const [, name, quoted, literal, bare = ""] = ENTRY.exec(text) ?? [];
    if (!name) throw new UserError(`Line ${line()} is not NAME=value, or its quote is not closed.`);
    if (entries.has(name)) throw new UserError(`Line ${line()} sets ${name} again. Keep one of the two.`);
    const unquoted = quoted?.replace(/\\(.)/g, (all, letter) => ESCAPES[letter] ?? all);
    entries.set(name, unquoted ?? literal ?? bare);
  }
}
