import type { NodeType } from "../model/graph";
import { get, type Element } from "../model/xml";

export interface Point {
  readonly x: number;
  readonly y: number;
}
export interface Size {
  readonly width: number;
  readonly height: number;
}
export type Box = Point & Size;

export const SIDES = ["Right", "Bottom", "Left", "Top"] as const;
export type Side = (typeof SIDES)[number];

/** Nodes snap to this grid and lines run on it. Default sizes are even multiples, so that centres lie on it too. */
export const CELL = 12;
export const ROW_GAP = 6 * CELL;
export const COLUMN = 27 * CELL;
export const SMALLEST: Size = { width: 96, height: 48 };
export const LARGEST: Size = { width: 960, height: 480 };
const PARTIAL_ZOOM = 0.75;
const FARTHEST = 380_000;

export const snap = (value: number) => Math.round(value / CELL) * CELL;
export const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));
export const centre = (box: Box): Point => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
export const around = (point: Point, size: Size): Box => ({
  x: point.x - size.width / 2,
  y: point.y - size.height / 2,
  width: size.width,
  height: size.height,
});

export function defaultSize(type: NodeType | undefined): Size {
  if (type === "Start" || type === "End" || type === "Fork" || type === "Join") return { width: 168, height: 48 };
  return { width: 216, height: type === "Decision" ? 48 : 72 };
}

function measure(element: Element, name: string, least: number, most: number): number | undefined {
  const value = Number(get(element, name) || NaN);
  return Number.isNaN(value) ? undefined : clamp(value, least, most);
}

export function statedPoint(element: Element, prefix = ""): Point | undefined {
  const [x, y] = ["X", "Y"].map((axis) => measure(element, prefix + axis, -FARTHEST, FARTHEST));
  return x === undefined || y === undefined ? undefined : { x, y };
}

export function sizeOf(element: Element, type: NodeType | undefined): Size {
  const usual = defaultSize(type);
  return {
    width: measure(element, "Width", SMALLEST.width, LARGEST.width) ?? usual.width,
    height: measure(element, "Height", SMALLEST.height, LARGEST.height) ?? usual.height,
  };
}

export function overlap(one: Box, other: Box, margin = 0): boolean {
  return (
    one.x < other.x + other.width + margin &&
    other.x < one.x + one.width + margin &&
    one.y < other.y + other.height + margin &&
    other.y < one.y + one.height + margin
  );
}

export function bounds(items: readonly (Point & Partial<Size>)[]): Box {
  let [left, top, right, bottom] = items.length ? [Infinity, Infinity, -Infinity, -Infinity] : [0, 0, 0, 0];
  for (const { x, y, width = 0, height = 0 } of items) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Whether a line of right angles comes within `margin` of a box. */
export const touches = (points: readonly Point[], box: Box, margin = 0) =>
  points.some((point, at) => overlap(bounds([points[at - 1] ?? point, point]), box, margin));

/** The nearest place to the one wanted, in its row, that is clear of the other boxes. */
export function clearOf(wanted: Box, others: Iterable<Box>): Box {
  const row = [...others].filter((other) => overlap({ ...wanted, x: other.x }, other, 3 * CELL));
  for (let turn = 0; ; turn++) {
    const box = { ...wanted, x: wanted.x + Math.ceil(turn / 2) * (turn % 2 ? COLUMN : -COLUMN) };
    if (!row.some((other) => overlap(box, other, 3 * CELL))) return box;
  }
}

export const below = (box: Box, size: Size): Box => ({
  ...size,
  x: snap(centre(box).x - size.width / 2),
  y: snap(box.y + box.height + ROW_GAP),
});

export interface Viewport extends Point {
  readonly zoom: number;
}

/** Shows all of a drawing, or, if that would take a zoom under `least`, the part around `focus`. */
export function fit(all: Box, frame: Size, least: number, focus: Point = centre(all)): Viewport {
  const margin = 2 * CELL;
  const whole = Math.min((frame.width - 2 * margin) / all.width, (frame.height - 2 * margin) / all.height);
  const zoom = whole >= least ? Math.min(whole, 1) : PARTIAL_ZOOM;
  const offset = (start: number, length: number, room: number, wanted: number) =>
    length * zoom <= room - 2 * margin + 1
      ? room / 2 - (start + length / 2) * zoom
      : clamp(room / 2 - wanted * zoom, room - margin - (start + length) * zoom, margin - start * zoom);
  return {
    x: Math.round(offset(all.x, all.width, frame.width, focus.x)),
    y: Math.round(offset(all.y, all.height, frame.height, focus.y)),
    zoom,
  };
}
