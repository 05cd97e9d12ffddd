import type { PointerEvent as ReactPointerEvent } from "react";
import type { Point } from "../drawing/geometry";

interface Drag {
  move(point: Point): void;
  drop?(point: Point): void;
  /** After a drop, and also when Escape calls the drag off. */
  end?(): void;
}

/** Follows a pointer, in the window's coordinates, from when it has moved a little. Until then it is a click. */
export function track(down: ReactPointerEvent, drag: Drag): void {
  if (down.button !== 0) return;
  const stop = new AbortController();
  const options = { signal: stop.signal, capture: true };
  let moved = false;
  function finish(event?: PointerEvent) {
    stop.abort();
    if (!moved) return;
    // The browser follows a drag with a click on whatever holds both of its ends.
    addEventListener("click", (click) => click.stopPropagation(), { capture: true, signal: AbortSignal.timeout(0) });
    if (event) drag.drop?.({ x: event.clientX, y: event.clientY });
    drag.end?.();
  }
  function move({ clientX: x, clientY: y }: PointerEvent) {
    moved ||= Math.hypot(x - down.clientX, y - down.clientY) > 4;
    if (moved) drag.move({ x, y });
  }
  addEventListener("pointermove", move, options);
  addEventListener("pointerup", finish, options);
  addEventListener("pointercancel", () => finish(), options);
  addEventListener("keydown", (event) => event.key === "Escape" && finish(), options);
}
