// In the list, a row's card shows beside it on hover, focus or a long press.

import { part } from "../ui/dom";

const LONG_PRESS_MS = 450;

export function wirePeek(root: HTMLElement): void {
  const peek = part(document, "peek");
  let pressing: number | undefined;
  let wasLongPress = false;
  let shownFor: EventTarget | null = null;

  function show(target: EventTarget | null): void {
    const row = root.dataset.view === "list" ? (target as Element | null)?.closest?.(".tile") : null;
    shownFor = target;
    const card = row?.isConnected && row.querySelector<HTMLElement>(".card:not([hidden])");
    peek.hidden = !card;
    if (!row || !card) return;
    peek.replaceChildren(card.cloneNode(true));
    const { top, bottom, left } = row.getBoundingClientRect();
    const fitsBelow = bottom + peek.offsetHeight + 8 < innerHeight;
    peek.style.top = `${scrollY + (fitsBelow ? bottom + 2 : top - peek.offsetHeight - 2)}px`;
    peek.style.left = `${Math.max(Math.min(left + 160, innerWidth - peek.offsetWidth - 10), 10)}px`;
  }

  root.addEventListener("arranged", () => show(shownFor));
  root.addEventListener("pointerover", (event) => event.pointerType === "mouse" && show(event.target));
  root.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(null));
  root.addEventListener("focusin", ({ target }) => (target as Element).matches(":focus-visible") && show(target));
  root.addEventListener("focusout", () => wasLongPress || show(null));
  root.addEventListener("keydown", (event) => event.key === "Escape" && show(null));
  root.addEventListener("pointerdown", (event) => {
    wasLongPress = false;
    if (event.pointerType === "mouse") return;
    show(null);
    pressing = setTimeout(() => {
      show(event.target);
      wasLongPress = !peek.hidden;
    }, LONG_PRESS_MS);
  });
  for (const type of ["pointerup", "pointercancel"]) root.addEventListener(type, () => clearTimeout(pressing));
  for (const type of ["click", "contextmenu"]) {
    root.addEventListener(type, (event) => (wasLongPress ? event.preventDefault() : show(null)), { capture: true });
  }
}
