// Scrolling by touch, which xterm.js leaves to its host.

import type { Terminal } from "@xterm/xterm";

const FRICTION = 0.95;

export function scrollByTouch(terminal: Terminal, pane: HTMLElement): void {
  let lastY = 0;
  let speed = 0;
  let carried = 0;
  let glide = 0;

  function scroll(pixels: number): void {
    const screen = terminal.element?.querySelector(".xterm-screen");
    if (!screen) return;
    const buffer = terminal.buffer.active;
    // A terminal taller than its pane is panned first, and scrolled when the pan runs out.
    if (pixels < 0 || buffer.viewportY === buffer.baseY) {
      const before = pane.scrollTop;
      pane.scrollTop += pixels;
      if (pane.scrollTop !== before) return;
    }
    const box = screen.getBoundingClientRect();
    carried += (pixels * terminal.rows) / box.height;
    const lines = Math.trunc(carried);
    carried -= lines;
    if (buffer.type === "normal") {
      terminal.scrollLines(lines);
      return;
    }
    // A full-screen program has no scrollback: it gets the wheel, as from a mouse.
    const wheel = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, bubbles: true };
    for (let line = 0; line < Math.abs(lines); line++) {
      screen.dispatchEvent(new WheelEvent("wheel", { ...wheel, clientX: pane.clientWidth / 2, clientY: lastY }));
    }
  }

  function coast(): void {
    speed *= FRICTION;
    if (Math.abs(speed) < 1) return;
    scroll(speed);
    glide = requestAnimationFrame(coast);
  }

  // Pointer events, captured by the pane: a touch is lost when the row under the finger is redrawn.
  pane.addEventListener("pointerdown", (event) => {
    cancelAnimationFrame(glide);
    [lastY, speed] = [event.clientY, 0];
  });
  pane.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") return;
    pane.setPointerCapture(event.pointerId);
    [speed, lastY] = [lastY - event.clientY, event.clientY];
    scroll(speed);
  });
  pane.addEventListener("pointerup", (event) => {
    if (event.pointerType === "touch" && terminal.buffer.active.type === "normal") coast();
  });
}
