// Finding and making elements. Text only ever goes in as text.

import { report } from "./errors";

/** The element that a template marked with `data-part`. */
export function part<T extends HTMLElement = HTMLElement>(root: ParentNode, name: string): T {
  const found = root.querySelector<T>(`[data-part="${name}"]`);
  if (!found) throw new Error(`The page has no part named ${name}`);
  return found;
}

export function element<K extends keyof HTMLElementTagNameMap>(tag: K, text = ""): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

/** A copy of the element inside a `<template>`. */
export function instance<T extends HTMLElement = HTMLElement>(name: string): T {
  const { content } = part<HTMLTemplateElement>(document, `${name}-template`);
  return document.importNode(content.firstElementChild as T, true);
}

export function fill(root: ParentNode, texts: Record<string, string>): void {
  for (const [name, text] of Object.entries(texts)) part(root, name).textContent = text;
}

/** Handles clicks on buttons marked `data-action`, and changes to fields marked so, now or later in `root`. */
export function onAction(root: HTMLElement, actions: Record<string, (control: HTMLInputElement) => unknown>): void {
  for (const [type, tags] of [
    ["click", "button"],
    ["change", "input, select"],
  ] as const) {
    root.addEventListener(type, async (event) => {
      const control = (event.target as Element).closest<HTMLInputElement>(`:is(${tags})[data-action]`);
      try {
        if (control) await actions[control.dataset.action ?? ""]?.(control);
      } catch (error) {
        report(error);
      }
    });
  }
}

/** Moves only what is out of place, so that one change among a thousand costs one. */
export function place(parent: HTMLElement, wanted: Element[]): void {
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
