// Putting xterm.js on a page that has a strict Content Security Policy.

import { WebLinksAddon } from "@xterm/addon-web-links";
import type { Terminal } from "@xterm/xterm";

/** xterm.js makes style elements of its own and has no option for their nonce. */
function passNonceToStyles(): void {
  const nonce = document.querySelector<HTMLElement>("link[nonce]")?.nonce ?? "";
  document.createElement = ((tag: string, options?: ElementCreationOptions) => {
    const made = Document.prototype.createElement.call(document, tag, options);
    if (tag === "style") made.nonce = nonce;
    return made;
  }) as typeof document.createElement;
}

/** WebGL in software is slower than plain elements. */
function hasFastWebGl(): boolean {
  const context = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  const info = context?.getExtension("WEBGL_debug_renderer_info");
  const renderer = info ? context?.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null && !/swiftshader|llvmpipe/i.test(renderer);
}

export async function mount(terminal: Terminal, parent: HTMLElement): Promise<void> {
  passNonceToStyles();
  terminal.loadAddon(new WebLinksAddon());
  terminal.open(parent);
  // Lets assistive tools and tests read the screen, which WebGL draws as pixels.
  Object.assign(parent, { terminal });
  if (hasFastWebGl()) {
    const webGl = new (await import("@xterm/addon-webgl")).WebglAddon();
    webGl.onContextLoss(() => webGl.dispose());
    terminal.loadAddon(webGl);
  }
}
