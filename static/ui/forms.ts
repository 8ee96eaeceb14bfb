// Forms and dialogs whose work is done by a script.
// Each has method="dialog", so that one submitted before its handler is there sends nothing to the server.

import { element, fill, instance, part } from "./dom";
import { Cancelled, describe } from "./errors";

export type Values = (name: string) => string;
type Handler<T> = (value: Values) => T | Promise<T>;

/** Runs `handle` on each submission. What it throws is shown in the form. */
export function onSubmit<T>(form: HTMLFormElement, handle: Handler<T>, done: (result: T) => void = () => {}): void {
  const problem = Object.assign(element("p"), { className: "problem", role: "alert" });
  form.querySelector(".problem")?.remove();
  form.insertBefore(problem, form.querySelector(":scope > .actions"));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const data = new FormData(form, event.submitter);
    form.ariaBusy = "true";
    problem.textContent = "";
    try {
      done(await handle((name) => String(data.get(name) ?? "")));
    } catch (error) {
      problem.textContent = describe(error);
    }
    form.ariaBusy = null;
  };
}

/** A modal copy of a template, which is gone once it closes. */
export function openDialog(name: string, texts: Record<string, string> = {}): HTMLDialogElement {
  const dialog = document.body.appendChild(instance<HTMLDialogElement>(name));
  fill(dialog, texts);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", (event) => (event.target as Element).closest("[data-close]") && dialog.close());
  dialog.showModal();
  return dialog;
}

/** The result of the first submission that `handle` accepts. */
export function answerOf<T>(dialog: HTMLDialogElement, handle: Handler<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    dialog.addEventListener("close", () => reject(new Cancelled()));
    onSubmit(dialog.querySelector("form") as HTMLFormElement, handle, (result) => {
      resolve(result);
      dialog.close();
    });
  });
}

/** Asks before doing what cannot be undone. */
export const confirmThen = <T>(title: string, text: string, verb: string, action: () => Promise<T>): Promise<T> =>
  answerOf(openDialog("confirm", { title, text, verb }), action);

/** Shows one form of a page that leads through several. */
export function step<T>(name: string, handle: Handler<T>, texts: Record<string, string> = {}): Promise<T> {
  const form = instance<HTMLFormElement>(name);
  fill(form, texts);
  part(document, "step").replaceChildren(form);
  form.querySelector<HTMLElement>("input:not([hidden]), button.primary")?.focus();
  return new Promise((resolve) => onSubmit(form, handle, resolve));
}

export async function copy(text: string, button: HTMLElement): Promise<void> {
  button.textContent = await navigator.clipboard.writeText(text).then(
    () => "Copied",
    () => "Select the text to copy it",
  );
}
