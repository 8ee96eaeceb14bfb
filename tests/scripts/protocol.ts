// The browser's protocol code, for the shared vectors.

import * as dotenv from "../../static/approvals/dotenv";
import * as visible from "../../static/approvals/visible";
import * as gate from "../../static/cards/gate";
import * as encoding from "../../static/protocol/encoding";
import * as frames from "../../static/protocol/frames";
import * as identity from "../../static/protocol/identity";
import * as links from "../../static/protocol/links";
import * as lockbox from "../../static/protocol/lockbox";
import * as messages from "../../static/protocol/messages";
import * as packets from "../../static/protocol/packets";
import * as roster from "../../static/protocol/roster";

Object.assign(globalThis, {
  protocol: {
    ...encoding,
    ...frames,
    ...links,
    ...messages,
    ...packets,
    ...identity,
    ...lockbox,
    ...roster,
    ...gate,
    ...dotenv,
    ...visible,
  },
});
