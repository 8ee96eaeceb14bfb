// Getting around the board without a pointer.

import { part } from "../ui/dom";

const STEPS: Record<string, number> = { j: 1, k: -1, ArrowRight: 1, ArrowLeft: -1 };
const ROWS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** The nearest tile in the next row, above or below. */
function inNextRow(tiles: HTMLElement[], from: number, direction: number): HTMLElement | undefined {
  const here = (tiles[from] as HTMLElement).getBoundingClientRect();
  let best: { tile: HTMLElement; box: DOMRect } | undefined;
  for (let index = from + direction, tile = tiles[index]; tile; index += direction, tile = tiles[index]) {
    const box = tile.getBoundingClientRect();
    if (box.top === here.top) continue;
    if (best && box.top !== best.box.top) break;
    if (!best || Math.abs(box.left - here.left) < Math.abs(best.box.left - here.left)) best = { tile, box };
  }
  return best?.tile;
}

export function wireKeyboard(root: HTMLElement): void {
  const search = part<HTMLInputElement>(root, "search");
  addEventListener("keydown", (event) => {
    const { key } = event;
    const target = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog, select, .session")) return;
    if (target === search && key !== "ArrowDown" && key !== "Enter") return;
    if (target !== search && key.startsWith("Arrow") && target.matches("input")) return;
    const tiles = [...root.querySelectorAll<HTMLElement>(".tile")];
    const current = target.closest<HTMLElement>(".tile");
    const index = current ? tiles.indexOf(current) : -1;
    const focus = (tile?: HTMLElement) => tile && part(tile, "name").focus();
    if (key === "/") search.focus();
    else if (key === "v") root.querySelector<HTMLElement>("[name=view]:not(:checked)")?.click();
    else if (key === "m" && current) part(current, "manage").click();
    else if (!current && (key in STEPS || key in ROWS || target === search)) focus(tiles[0]);
    else if (key in STEPS) focus(tiles[index + (STEPS[key] ?? 0)]);
    else if (key in ROWS) focus(inNextRow(tiles, index, ROWS[key] ?? 0));
    else return;
    event.preventDefault();
  });
}
