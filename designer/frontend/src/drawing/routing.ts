/**
 * Lines of right angles that go round the nodes, and a clear place for each label.
 * Short lines are drawn first; each makes its cells dearer for the next. Lines to one node may merge.
 */

import { ACROSS, BEND, Board, cellKey, DOWN, DX, DY, eachCell, INK, search, type Goal, type Step } from "./board";
import { around, CELL, centre, SIDES, touches, type Box, type Point, type Side, type Size } from "./geometry";

export interface Wanted {
  readonly id: number;
  readonly from: Box;
  readonly to: Box;
  readonly fromSide?: Side;
  readonly toSide?: Side;
  readonly labelSize?: Size;
  /** Where the author put the label. The line goes by it. */
  readonly labelAt?: Point;
}

export interface Route {
  readonly points: readonly Point[];
  readonly label: Point;
  /** The cells that it passes before it merges with another, if it does. */
  readonly cells: readonly Point[];
}

export const goesBack = ({ from, to }: Wanted) => to.y + to.height <= from.y || from === to;

// What leaving and entering by each of SIDES costs.
const DOWNWARD = { leave: [1, 0, 1, 24], enter: [5, 24, 5, 0] };
const UPWARD = { leave: [0, 16, 0, 3], enter: [0, 12, 0, 10] };
const LABEL_ROOM = 9;

const inPixels = (cell: Point): Point => ({ x: cell.x * CELL, y: cell.y * CELL });

/** The free cells along a box at which a line may start or end, each heading outwards. The middle is cheapest. */
function ports(box: Box, costs: number[], only?: Side): Step[] {
  const middle = centre(box);
  return SIDES.flatMap((side, heading) => {
    if (only && side !== only) return [];
    const upright = heading % 2 === 1;
    const [start, length] = upright ? [box.y, box.height] : [box.x, box.width];
    const out = heading < 2 ? Math.ceil((start + length) / CELL) + 1 : Math.floor(start / CELL) - 1;
    const reach = Math.max(0, Math.floor((upright ? box.width / 2 - 24 : box.height / 2 - 12) / CELL));
    return Array.from({ length: 2 * reach + 1 }, (_, at) => {
      const along = Math.round((upright ? middle.x : middle.y) / CELL) + at - reach;
      const off = Math.abs(at - reach);
      const cost = (costs[heading] ?? 0) + (off && 7 + Math.abs(off - (upright ? 5 : 2)) / 2);
      return { x: upright ? along : out, y: upright ? out : along, heading, cost, length: 0 };
    });
  });
}

function onBorder(box: Box, port: Step): Point {
  const { x, y } = inPixels(port);
  if (port.heading % 2) return { x, y: port.heading === 1 ? box.y + box.height : box.y };
  return { x: port.heading === 0 ? box.x + box.width : box.x, y };
}

function corners(points: readonly Point[]): Point[] {
  return points.filter((point, at) => {
    const [before, after] = [points[at - 1], points[at + 1]];
    if (!before || !after) return true;
    return !((before.x === point.x && point.x === after.x) || (before.y === point.y && point.y === after.y));
  });
}

/** A plain line that heeds no obstacle: while a large drawing is dragged, and when there is no way through. */
export function elbow({ from, to, labelAt }: Wanted): Route {
  const [start, end] = [
    { x: centre(from).x, y: from.y + from.height },
    { x: centre(to).x, y: to.y },
  ];
  const middle = { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
  const [low, high] = end.y - start.y > 2 * CELL ? [middle.y, middle.y] : [start.y + 2 * CELL, end.y - 2 * CELL];
  const bends = [
    { x: start.x, y: low },
    { x: middle.x, y: low },
    ...(low === high ? [] : [{ x: middle.x, y: high }]),
    { x: end.x, y: high },
  ];
  return { points: corners([start, ...bends, end]), label: labelAt ?? middle, cells: [] };
}

/** The rest of a line, from a cell at which another may merge into it. */
interface Trunk {
  readonly from: Box;
  readonly points: readonly Point[];
  readonly at: number;
}

export class Router {
  private readonly board = new Board();
  private readonly trunks = new Map<string, Map<number, Trunk>>();

  constructor(
    boxes: Iterable<Box>,
    private readonly haste: number,
  ) {
    for (const box of boxes) {
      this.board.effort += 600;
      this.board.cover(box, CELL - 1, Infinity, 20);
      this.board.cover(box, 2 * CELL - 1, 2, 0);
      this.board.cover(box, 3 * CELL - 1, 0.25, 0);
    }
  }

  /** The order in which to route: the plainest lines get the best ports. */
  static order(all: readonly Wanted[]): Wanted[] {
    const effort = (wanted: Wanted) => {
      const [from, to] = [centre(wanted.from), centre(wanted.to)];
      return (goesBack(wanted) ? 1e7 : 0) + 2 * Math.abs(from.x - to.x) + Math.abs(from.y - to.y);
    };
    return all.toSorted((a, b) => effort(a) - effort(b));
  }

  route(wanted: Wanted): Route {
    const { labelAt, labelSize } = wanted;
    let found = this.find(wanted);
    if (found && labelAt && labelSize && !touches(found.points, around(labelAt, labelSize), CELL)) {
      found = this.find(wanted, labelAt) ?? found;
    }
    if (!found) return elbow(wanted);
    const { cells, points } = found;
    const labelCell = this.placeLabel(cells, labelSize ?? { width: 0, height: 0 });
    const label = labelAt ?? inPixels(cells[labelCell] ?? { x: 0, y: 0 });
    const route = { points: corners(points), label, cells };
    this.keep(wanted, route);
    if (!labelAt) {
      const trunks = this.trunksTo(wanted);
      cells.forEach((cell, at) => {
        const clear = !labelSize || (at > labelCell && !touches([inPixels(cell)], around(label, labelSize), CELL));
        if (clear && at > 1 && at < points.length - 3) {
          trunks.set(cellKey(cell.x, cell.y), { from: wanted.from, points, at: at + 1 });
        }
      });
    }
    return route;
  }

  /** Makes later lines keep off this one. */
  keep({ labelSize }: Wanted, { cells, label }: Route): void {
    const { board } = this;
    cells.forEach(({ x, y }, at) => {
      const next = cells[at + 1] ?? cells[at - 1] ?? { x, y };
      const [along, athwart, dx, dy] = next.y === y ? [ACROSS, DOWN, 0, 1] : [DOWN, ACROSS, 1, 0];
      board.add(x, y, along, at === 0 || at === cells.length - 1 ? 40 : 14);
      board.add(x, y, athwart, 12);
      board.add(x, y, INK, 4);
      for (const side of [-1, 1]) board.add(x + side * dx, y + side * dy, along, 1.5);
    });
    if (labelSize) board.cover(around(label, labelSize), 6, 8, 12);
  }

  private trunksTo(wanted: Wanted): Map<number, Trunk> {
    const key = [wanted.to.x, wanted.to.y, wanted.toSide, goesBack(wanted)].join();
    const trunks = this.trunks.get(key) ?? new Map<number, Trunk>();
    this.trunks.set(key, trunks);
    return trunks;
  }

  private find(wanted: Wanted, via?: Point): { cells: Point[]; points: Point[] } | undefined {
    const { from, to } = wanted;
    const { board } = this;
    const costs = goesBack(wanted) ? UPWARD : DOWNWARD;
    const loop = from === to;
    const entries = new Map(
      ports(to, costs.enter, wanted.toSide ?? (loop ? "Top" : undefined)).map((port) => [
        cellKey(port.x, port.y),
        port,
      ]),
    );
    const trunks = this.trunksTo(wanted);
    let starts = ports(from, costs.leave, wanted.fromSide ?? (loop ? "Right" : undefined)).map((port) => ({
      ...port,
      cost: port.cost + board.cost(port.x, port.y, port.heading % 2),
    }));
    if (via) {
      const area = { x: Math.round(via.x / CELL), y: Math.round(via.y / CELL), width: 0, height: 0 };
      const away = (step: Step) =>
        (centre(to).x - via.x) * (DX[step.heading] ?? 0) + (centre(to).y - via.y) * (DY[step.heading] ?? 0) < 0;
      const finish = (step: Step) => (step.x === area.x && step.y === area.y ? (away(step) ? 3 * BEND : 0) : undefined);
      const half = this.search(starts, { area, finish });
      if (!half) return undefined;
      starts = [half];
    }
    const last = this.search(starts, {
      area: { x: to.x / CELL - 1, y: to.y / CELL - 1, width: to.width / CELL + 2, height: to.height / CELL + 2 },
      finish(step) {
        const key = cellKey(step.x, step.y);
        const entry = entries.get(key);
        if (entry?.heading === step.heading) return undefined;
        if (entry)
          return (
            entry.cost +
            (entry.heading % 2 === step.heading % 2 ? 0 : 3 * BEND + board.cost(step.x, step.y, entry.heading % 2))
          );
        const trunk = step.length >= LABEL_ROOM ? trunks.get(key) : undefined;
        if (!trunk || trunk.from === from) return undefined;
        const [here, next = here] = [inPixels(step), trunk.points[trunk.at + 1]];
        const straight =
          next.x - here.x === (DX[step.heading] ?? 0) * CELL && next.y - here.y === (DY[step.heading] ?? 0) * CELL;
        return (
          trunk.points.length - trunk.at - board.cost(step.x, step.y, step.heading % 2) + (straight ? -BEND : BEND + 2)
        );
      },
    });
    if (!last) return undefined;
    const steps = [last];
    for (let step = last.previous; step; step = step.previous) steps.push(step);
    steps.reverse();
    const [entry, trunk] = [entries.get(cellKey(last.x, last.y)), trunks.get(cellKey(last.x, last.y))];
    const rest = entry ? [onBorder(to, entry)] : (trunk?.points.slice(trunk.at + 1) ?? []);
    const cells = steps.map(({ x, y }) => ({ x, y }));
    return { cells, points: [onBorder(from, steps[0] ?? last), ...cells.map(inPixels), ...rest] };
  }

  private search(starts: Step[], goal: Goal): Step | undefined {
    const [start = goal.area] = starts;
    const distance = Math.abs(start.x - goal.area.x) + Math.abs(start.y - goal.area.y);
    return (
      (distance < 200 ? search(this.board, starts, goal, this.haste, 30_000) : undefined) ??
      search(this.board, starts, goal, 4, Math.min(20_000 + 8 * distance, 150_000))
    );
  }

  /** The index of the cell that covers least: near the start, where one looks for it, and away from corners. */
  private placeLabel(cells: readonly Point[], size: Size): number {
    const ideal = Math.min((cells.length - 1) / 2, LABEL_ROOM);
    let [best, least] = [0, Infinity];
    cells.slice(0, 80).forEach((cell, at) => {
      let cost = Math.abs(at - ideal) / 2;
      if (cost >= least) return;
      const across = Math.ceil(size.width / 2 / CELL) + 1;
      const straight = (reach: number, axis: "x" | "y") =>
        [cells[at - reach] ?? cells[0], cells[at + reach] ?? cells.at(-1)].every((end) => end?.[axis] === cell[axis]);
      if (!straight(across, "y") && !straight(2, "x")) cost += 8;
      eachCell(around(inPixels(cell), size), 3, (x, y) => (cost += this.board.cost(x, y, INK)));
      if (cost < least) [best, least] = [at, cost];
    });
    return best;
  }
}
