// Times as people say them.

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

const TICK_MS = 15_000;

function ago(time: number): string {
  const elapsed = Date.now() - time;
  const unit = UNITS.find(([, length]) => elapsed >= length);
  return unit ? `${Math.floor(elapsed / unit[1])} ${unit[0]} ago` : "just now";
}

/** It keeps itself current. */
export function showAge(node: HTMLElement, time: number): void {
  node.dataset.since = String(time);
  if (node.textContent !== ago(time)) node.textContent = ago(time);
}

setInterval(() => {
  for (const node of document.querySelectorAll<HTMLElement>("[data-since]")) showAge(node, Number(node.dataset.since));
}, TICK_MS);
