// The page behind a session's link.

import { socketUrl } from "../app/site";
import type { SessionKeys } from "../protocol/keys";
import { keysIn } from "../protocol/links";
import { Chrome } from "../terminal/chrome";
import { deviceName } from "../terminal/device";
import { stayAboveKeyboard } from "../terminal/layout";
import { SessionView } from "../terminal/session";
import { part } from "../ui/dom";

const root = part(document, "session");
const frame = part(document, "frame");
const { sessionId = "" } = frame.dataset;

function keysOfLink(): SessionKeys | [string, string] {
  if (!isSecureContext) {
    return [
      "This page needs HTTPS",
      "Browsers decrypt only on HTTPS or localhost. Ask whoever runs this server to put it behind TLS.",
    ];
  }
  if (location.hash.length < 2) {
    return ["This link has no key", "The part after # is missing. Copy the whole link, with its end."];
  }
  try {
    return keysIn(sessionId, location.hash.slice(1));
  } catch {
    return ["This link's key is damaged", "The part after # is cut short or changed. Copy the whole link again."];
  }
}

const keys = keysOfLink();
if (Array.isArray(keys)) {
  new Chrome(root, false).stop("closed", ...keys);
} else {
  new SessionView(root, socketUrl(`ws/sessions/${sessionId}/viewer`), keys, deviceName());
  stayAboveKeyboard(frame);
}
addEventListener("hashchange", () => location.reload());
