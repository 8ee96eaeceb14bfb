// Telling a person what went wrong.

import { ProtocolError } from "../protocol/encoding";

/** Its message says what happened and what to do. */
export class UserError extends Error {}

/** The person closed a dialog. Nothing needs saying. */
export class Cancelled extends Error {}

export function describe(error: unknown): string {
  if (error instanceof Cancelled) return "";
  if (error instanceof UserError) return error.message;
  if (error instanceof ProtocolError) {
    return `The server sent something that does not check out: ${error.message}. It was not used. Tell the operator.`;
  }
  reportError(error);
  return "Something went wrong in this page. Reload it and try again.";
}

export function toast(text: string, kind: "success" | "error" = "success"): void {
  const shown = document.getElementById("toast");
  if (!text || !shown?.firstElementChild) return;
  shown.dataset.kind = kind;
  shown.firstElementChild.textContent = text;
  shown.hidePopover(); // to come back above any dialog that opened since
  shown.showPopover();
  if (kind === "success") setTimeout(() => shown.firstElementChild?.textContent === text && shown.hidePopover(), 4000);
}

export const report = (error: unknown): void => toast(describe(error), "error");
