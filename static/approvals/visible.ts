// Text for someone who must judge it. All but plain ASCII is marked and named, so nothing hides or passes for more.

import { element } from "../ui/dom";

const NAMES: Record<string, string> = { "\n": "⏎", "\t": "⇥", "\r": "CR", "\x1b": "ESC", " ": "␣" };
const MARKED = /([^ -~]|^ | $|(?<= ) )/u;

export function visible(text: string): (Node | string)[] {
  return text.split(MARKED).flatMap<Node | string>((piece, index) => {
    if (index % 2 === 0) return [piece];
    const code = `U+${(piece.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
    const isShown = /[\p{L}\p{N}\p{P}\p{S}]/u.test(piece) && !/\p{Default_Ignorable_Code_Point}/u.test(piece);
    const mark = element("mark", NAMES[piece] ?? (isShown ? `${piece} ${code}` : code));
    mark.dir = "ltr"; // isolated, or a right-to-left letter would reorder what stands around it
    mark.classList.toggle("blank", piece in NAMES && piece.trim() === "" && piece !== "\r");
    return piece === "\n" ? [mark, element("br")] : [mark];
  });
}
