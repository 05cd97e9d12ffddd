import type { Drawing } from "../drawing/drawing";
import { CELL, centre, type Point } from "../drawing/geometry";
import type { Wire } from "./gestures";

/** Pulls a dragged node into line with the nearest one whose centre is almost level with its own. */
export function align({ shapes }: Drawing, id: number, place: Point): { place: Point; guides: Wire[] } {
  const box = shapes.get(id)?.box;
  if (!box) return { place, guides: [] };
  const own = centre({ ...box, ...place });
  const distance = (point: Point) => Math.hypot(point.x - own.x, point.y - own.y);
  const others = [...shapes].flatMap(([other, shape]) => (other === id ? [] : [centre(shape.box)]));
  others.sort((a, b) => distance(a) - distance(b));
  const [above, beside] = (["x", "y"] as const).map((axis) =>
    others.find((other) => Math.abs(other[axis] - own[axis]) <= CELL),
  );
  const to = { x: above?.x ?? own.x, y: beside?.y ?? own.y };
  return {
    place: { x: place.x + to.x - own.x, y: place.y + to.y - own.y },
    guides: [above, beside].flatMap((from) => (from ? [{ from, to }] : [])),
  };
}
