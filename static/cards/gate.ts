// The strict gate that every summary passes, whoever wrote it. `shellboard/summaries/gate.py` is its twin.

import lists from "../../shellboard/summaries/suffixes.json";

export const MAX_SUMMARY = 480;
export const MAX_TITLE = 80;

const SUFFIXES = new Set(lists.suffixes.split(" "));
const NEVER_IN_A_NAME = ["com", "net", "org", "edu", "gov"];
const DOTS = /[。·・‧∙⋅•۔܁܂꘎ꓸ⸱⸳᛫𐩐]/gu;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/u;
const HEX = "[0-9a-f]{1,4}";
const BYTE = "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])";
const WIDE = "\\u{80}-\\u{10ffff}";
const LABEL = `[a-z0-9${WIDE}-]`;
const pattern = (source: string) => new RegExp(source, "giu");

const MARKUP = { "a Markdown link": /\]\(/, "code markup": /`|~~~/, "an HTML tag": /<[a-z/!?]/i };
const ADDRESSES = {
  "a URL": /:\/\/|\b(?:mailto|javascript|vbscript|data|tel|sms):[^\s:]/i,
  "an e-mail address": pattern(`[\\w.+%${WIDE}-]@(?!\\dx\\.(?:png|jpg|webp))(?:${LABEL}+\\.)+[a-z${WIDE}]{2,}`),
  "an IP address": pattern(
    `(?<![0-9])(?<!\\bv)(?<![0-9]\\.)(?:${BYTE}\\.){3}${BYTE}(?![0-9]|\\.[0-9])` +
      `|(?<!\\w)(?:(?:${HEX}:){7}${HEX}|${HEX}(?::${HEX}){0,6}::(?:${HEX}(?::${HEX}){0,6})?` +
      `|(?<![:\\])>])(?<!\\w\\[)::${HEX}(?::${HEX}){0,6})(?!\\w|::)`,
  ),
};
const DOTTED = pattern(
  `(?<!${LABEL})((?:${LABEL}+_*\\.)+(?:xn--[a-z0-9-]+|[a-z0-9]+|[${WIDE}]+))((?::[0-9]+)?(?:/\\S*|\\?\\S*=\\S*)?)`,
);

function isDomain([, name = "", more]: RegExpMatchArray): boolean {
  const [first, ...inner] = name.toLowerCase().split(".");
  const last = inner.pop() ?? "";
  const isFile = lists.source_file_endings.includes(last) && !more;
  const hasWww = (first === "www" && inner.length > 0) || inner.includes("www");
  return hasWww || inner.some((label) => NEVER_IN_A_NAME.includes(label)) || (SUFFIXES.has(last) && !isFile);
}

const firstIn = (text: string, patterns: Record<string, RegExp>) =>
  Object.entries(patterns).find(([, each]) => text.search(each) >= 0)?.[0];

/** What is wrong with it, if anything. */
export function refusal(given: string, limit = MAX_SUMMARY): string | null {
  if ([...given].length > limit) return "too much text";
  if (INVISIBLE.test(given)) return "an invisible character";
  const text = given.normalize("NFKC");
  const folded = text
    .replace(DOTS, ".")
    .replace(/\p{So}(?=\.)/gu, "x")
    .replace(/[^\p{ASCII}\p{L}\p{N}\p{M}]/gu, " ");
  const domain = [...folded.matchAll(DOTTED)].some(isDomain) ? "a domain" : null;
  return firstIn(text, MARKUP) ?? firstIn(folded, ADDRESSES) ?? domain;
}
