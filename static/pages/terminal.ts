// A session's terminal, opened from the board.

import { startShell } from "../app/shell";
import { MemberTerminal } from "../board/member-terminal";
import { stayAboveKeyboard } from "../terminal/layout";
import { part } from "../ui/dom";

const frame = part(document, "frame");
startShell();
new MemberTerminal(frame, frame.dataset.sessionId ?? "");
stayAboveKeyboard(frame);
