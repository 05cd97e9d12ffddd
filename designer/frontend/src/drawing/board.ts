/** The grid on which lines are routed: what each cell costs to pass, and the cheapest way across. */

import { CELL, type Box, type Point } from "./geometry";

/** A cell has a cost for going across it, for going down it, and for putting a label on it. */
export const [ACROSS, DOWN, INK] = [0, 1, 2];
export const BEND = 5;
/** Headings, in the order of SIDES. */
export const DX = [1, 0, -1, 0];
export const DY = [0, 1, 0, -1];

export const cellKey = (x: number, y: number) => x * 0x10000 + y;

export class Board {
  /** The steps that all searches together may still take, so that no drawing can hang the page. */
  effort = 400_000;
  private readonly tiles = new Map<number, Float32Array>();

  cost(x: number, y: number, layer: number): number {
    return this.tiles.get(cellKey(x >> 4, y >> 4))?.[((x & 15) * 16 + (y & 15)) * 3 + layer] ?? 0;
  }

  add(x: number, y: number, layer: number, cost: number): void {
    const key = cellKey(x >> 4, y >> 4);
    let tile = this.tiles.get(key);
    if (!tile) this.tiles.set(key, (tile = new Float32Array(16 * 16 * 3)));
    const at = ((x & 15) * 16 + (y & 15)) * 3 + layer;
    tile[at] = (tile[at] ?? 0) + cost;
  }

  cover(box: Box, margin: number, passing: number, ink: number): void {
    eachCell(box, margin, (x, y) => {
      this.add(x, y, ACROSS, passing);
      this.add(x, y, DOWN, passing);
      this.add(x, y, INK, ink);
    });
  }
}

export function eachCell(box: Box, margin: number, visit: (x: number, y: number) => void): void {
  const [right, bottom] = [box.x + box.width + margin, box.y + box.height + margin];
  for (let x = Math.ceil((box.x - margin) / CELL); x * CELL <= right; x++) {
    for (let y = Math.ceil((box.y - margin) / CELL); y * CELL <= bottom; y++) visit(x, y);
  }
}

/** A way so far, which ends at this cell. */
export interface Step extends Point {
  readonly heading: number;
  readonly cost: number;
  readonly length: number;
  readonly previous?: Step;
}

interface Queued {
  readonly step: Step;
  readonly estimate: number;
  readonly final: boolean;
}

function push(heap: Queued[], item: Queued): void {
  let at = heap.length;
  for (let parent; at && (parent = heap[(at - 1) >> 1]) && parent.estimate > item.estimate; at = (at - 1) >> 1) {
    heap[at] = parent;
  }
  heap[at] = item;
}

function pop(heap: Queued[]): Queued | undefined {
  const [first, last] = [heap[0], heap.pop()];
  if (!last || !heap.length) return first;
  let at = 0;
  for (;;) {
    let next = 2 * at + 1;
    if ((heap[next + 1]?.estimate ?? Infinity) < (heap[next]?.estimate ?? Infinity)) next++;
    const lesser = heap[next];
    if (!lesser || lesser.estimate >= last.estimate) break;
    heap[at] = lesser;
    at = next;
  }
  heap[at] = last;
  return first;
}

export interface Goal {
  /** Where to head for, in cells. */
  readonly area: Box;
  /** What it costs to stop after this step, if one may. */
  finish(step: Step): number | undefined;
}

/** A* search. A `haste` above 1 gives up some quality for speed, and it gives up altogether after `patience` steps. */
export function search(board: Board, starts: Step[], goal: Goal, haste: number, patience: number): Step | undefined {
  const { area } = goal;
  const heap: Queued[] = [];
  const settled = new Set<number>();
  const offer = (step: Step) => {
    const dx = Math.max(0, area.x - step.x, step.x - area.x - area.width);
    const dy = Math.max(0, area.y - step.y, step.y - area.y - area.height);
    const bend = (step.heading % 2 ? dx : dy) ? BEND : 0;
    if (step.cost === Infinity) return;
    push(heap, { step, estimate: step.cost + bend + haste * (dx + dy), final: false });
    const rest = goal.finish(step);
    if (rest !== undefined) push(heap, { step, estimate: step.cost + rest, final: true });
  };
  starts.forEach(offer);
  for (let next; settled.size < patience && board.effort > 0 && (next = pop(heap));) {
    const { step } = next;
    if (next.final) return step;
    const key = cellKey(step.x, step.y) * 4 + step.heading;
    if (settled.has(key)) continue;
    settled.add(key);
    board.effort--;

    for (let turn = 3; turn < 6; turn++) {
      const heading = (step.heading + turn) % 4;
      const [x, y] = [step.x + (DX[heading] ?? 0), step.y + (DY[heading] ?? 0)];
      if (settled.has(cellKey(x, y) * 4 + heading)) continue;
      const bend = turn === 4 ? 0 : BEND + board.cost(step.x, step.y, heading % 2);
      const cost = step.cost + 1 + bend + board.cost(x, y, heading % 2);
      offer({ x, y, heading, cost, length: step.length + 1, previous: step });
    }
  }
  return undefined;
}
