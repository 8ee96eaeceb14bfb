// Size and scale. The holder's window sets the terminal's size; everyone else scales the text to fit.

import type { Terminal } from "@xterm/xterm";
import { clampedSize, type Size } from "../protocol/messages";
import { FONT_FAMILY, LINE_HEIGHT } from "./screen";

const FONT_KEY = "shellboard.font-size";
const SMALLEST_FITTED = 11; // below this, panning reads better than shrinking
const SMALLEST = 6;
const LARGEST = 32;
const SCROLLBAR = 14;

export class Layout {
  private fontSize = Number(localStorage.getItem(FONT_KEY)) || (matchMedia("(max-width: 600px)").matches ? 13 : 14);
  private zoomedByHand = false;
  private followsCursor = true;
  private readonly resizes = new ResizeObserver(() => this.update());
  private readonly ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

  constructor(
    private readonly terminal: Terminal,
    private readonly pane: HTMLElement,
    private readonly onPreferredSize: (size: Size) => void,
  ) {
    this.resizes.observe(pane, { box: "border-box" });
    terminal.onResize(() => this.fit());
    terminal.onCursorMove(() => this.followsCursor && this.showCursor());
    terminal.onData(() => {
      this.followsCursor = true;
    });
    for (const event of ["wheel", "touchmove"]) {
      pane.addEventListener(event, () => (this.followsCursor = false), { passive: true, capture: true });
    }
  }

  close(): void {
    this.resizes.disconnect();
  }

  get preferredSize(): Size {
    return this.capacity(this.fontSize);
  }

  zoom(step: number): void {
    this.fontSize = Math.min(Math.max((this.terminal.options.fontSize ?? this.fontSize) + step, SMALLEST), LARGEST);
    this.zoomedByHand = true;
    localStorage.setItem(FONT_KEY, String(this.fontSize));
    this.update();
  }

  private update(): void {
    this.followsCursor = true;
    this.onPreferredSize(this.preferredSize);
    this.fit();
  }

  private fit(): void {
    let fontSize = this.fontSize;
    for (; fontSize > SMALLEST_FITTED && !this.zoomedByHand; fontSize--) {
      const { rows, cols } = this.capacity(fontSize);
      if (rows >= this.terminal.rows && cols >= this.terminal.cols) break;
    }
    this.terminal.options.fontSize = fontSize;
    requestAnimationFrame(() => this.showCursor());
  }

  /** Cells are measured as xterm.js measures them. */
  private capacity(fontSize: number): Size {
    this.ruler.font = `${fontSize}px ${FONT_FAMILY}`;
    const { width, fontBoundingBoxAscent: ascent, fontBoundingBoxDescent: descent } = this.ruler.measureText("W");
    const height = Math.floor(Math.ceil((ascent + descent) * devicePixelRatio) * LINE_HEIGHT) / devicePixelRatio;
    const padding = 2 * Number.parseFloat(getComputedStyle(this.pane).paddingTop);
    return clampedSize(
      Math.floor((this.pane.offsetHeight - padding) / height),
      Math.floor((this.pane.offsetWidth - padding - SCROLLBAR) / width),
    );
  }

  private showCursor(): void {
    const { pane, terminal } = this;
    const screen = terminal.element?.querySelector(".xterm-screen")?.getBoundingClientRect();
    if (!screen) return;
    const frame = pane.getBoundingClientRect();
    const [width, height] = [screen.width / terminal.cols, screen.height / terminal.rows];
    const top = screen.top - frame.top + terminal.buffer.active.cursorY * height;
    const left = screen.left - frame.left + terminal.buffer.active.cursorX * width;
    pane.scrollTop += Math.min(top - height, 0) || Math.max(top + 2 * height - pane.clientHeight, 0);
    // Sideways only for the one who types: a watcher's view would swing with every redraw.
    if (document.activeElement === terminal.textarea) {
      pane.scrollLeft += Math.min(left - 4 * width, 0) || Math.max(left + 4 * width - pane.clientWidth, 0);
    }
  }
}

/** iOS lays its keyboard over the page instead of shrinking it. */
export function stayAboveKeyboard(page: HTMLElement): void {
  const follow = () => {
    if (!visualViewport || visualViewport.scale > 1.01) return;
    page.style.height = `${visualViewport.height}px`;
    page.style.top = `${visualViewport.offsetTop}px`;
  };
  visualViewport?.addEventListener("resize", follow);
  visualViewport?.addEventListener("scroll", follow);
}
