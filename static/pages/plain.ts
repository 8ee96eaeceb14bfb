// A signed-in page with no script of its own.

import { startShell } from "../app/shell";

startShell();
