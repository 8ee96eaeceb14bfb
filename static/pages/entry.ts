// Where set-up, invitation and machine links land. Their secret leaves the address bar, and stays in this tab.

import { call } from "../app/api";
import { path, username } from "../app/site";
import { stash } from "../app/stash";
import { fromCode } from "../protocol/lockbox";
import { offerOf } from "../team/invitations";
import { fill, part } from "../ui/dom";
import { describe, UserError } from "../ui/errors";

const CUT_SHORT = "The part after # is missing or cut short. Copy the whole link again.";

async function enter(kind: string, fragment: string): Promise<void> {
  if (!isSecureContext) throw new UserError("This page needs HTTPS. Ask the operator to put the server behind TLS.");
  if (kind === "setup") {
    const [handle = "", code = ""] = fragment.replaceAll("%7E", "~").split("~");
    if (!/^[0-9a-f]{32}$/.test(handle)) throw new UserError(CUT_SHORT);
    const { offer } = await call<{ offer: string | null }>("POST", "tickets/", { handle });
    if (offer) throw new UserError(CUT_SHORT);
    stash("own-machine", code);
    return location.replace(path("accounts/signup/"));
  }
  const secret = fromCode(fragment);
  if (!secret) throw new UserError(CUT_SHORT);
  const offer = kind === "join" ? await offerOf(secret) : null;
  stash(offer ? "invitation" : "machine", fragment);
  if (username || !offer?.maySignUp) return location.replace(path("welcome/"));
  fill(document, { title: `Join ${offer.team_name}`, text: `${offer.by} has invited you, as ${offer.role}.` });
  part(document, "ways-in").hidden = false;
}

enter(part(document, "title").dataset.kind ?? "", location.hash.slice(1)).catch((error) =>
  fill(document, { title: "This link does not work", text: describe(error) }),
);
addEventListener("hashchange", () => location.reload());
