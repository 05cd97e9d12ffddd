/** Fills each `.sd-viewer` of the page, those that are added later too. */

import { createRoot } from "preact/compat/client";
import type { Element } from "../model/xml";
import "../styles/drawing.css";
import "../styles/viewer.css";
import { documentOf, follow, type Picture } from "./picture";
import { Viewer } from "./Viewer";

const mounted = new Map<HTMLElement, () => void>();

function mount(host: HTMLElement): () => void {
  const given = host.querySelector("script")?.textContent;
  host.replaceChildren();
  const view = createRoot(host);
  // An instance's version changes only when it is migrated, so the drawing is seldom made again.
  let drawn: { version?: number; root: Element } | undefined;
  function show(picture: Picture) {
    if (!drawn || drawn.version !== picture.version) drawn = { version: picture.version, root: documentOf(picture) };
    view.render(<Viewer picture={picture} root={drawn.root} />);
  }
  function fail(message: string) {
    if (!drawn) view.render(<p className="sd-visit">{message}</p>);
  }
  if (given) show(JSON.parse(given) as Picture);
  const stop = host.dataset.preview ? follow(host.dataset.preview, show, fail) : undefined;
  return () => {
    stop?.();
    view.unmount();
  };
}

function scan() {
  for (const [host, unmount] of mounted) if (!host.isConnected && mounted.delete(host)) unmount();
  for (const host of document.querySelectorAll<HTMLElement>(".sd-viewer")) {
    if (!mounted.has(host)) mounted.set(host, mount(host));
  }
}

scan();
new MutationObserver(scan).observe(document.body, { childList: true, subtree: true });
