/** Where the nodes stand. The main path runs straight down, and each branch gets a column beside it. */

import { verdictOf, type Graph, type Node, type Transition } from "../model/graph";
import { below, bounds, clearOf, COLUMN, ROW_GAP, sizeOf, snap, statedPoint, type Box } from "./geometry";

export type Boxes = ReadonlyMap<number, Box>;

/** Each node before those that follow it. Where a loop closes is found by walking from Start, approvals first. */
function flowOrder(graph: Graph): Node[] {
  const [seen, finished] = [new Set<Node>(), [] as Node[]];
  const approvalsLast = (node: Node) =>
    node.outgoing.toReversed().sort((a, b) => Number(verdictOf(a) === "approve") - Number(verdictOf(b) === "approve"));
  const firsts = graph.nodes.filter((node) => node.type === "Start");
  for (const first of [...firsts, ...graph.nodes.filter((node) => !node.incoming.length), ...graph.nodes]) {
    if (seen.has(first)) continue;
    seen.add(first);
    const path = [{ node: first, left: approvalsLast(first) }];
    for (let top; (top = path.at(-1));) {
      const next = top.left.pop();
      if (!next) {
        finished.push(top.node);
        path.pop();
      } else if (next.to && !seen.has(next.to)) {
        seen.add(next.to);
        path.push({ node: next.to, left: approvalsLast(next.to) });
      }
    }
  }
  return finished.reverse();
}

export function arrange(graph: Graph): Boxes {
  const order = flowOrder(graph);
  const spots = new Map(order.map((node, index) => [node, { node, index, row: 0, reach: 0, column: NaN }]));
  type Spot = NonNullable<ReturnType<typeof spots.get>>;
  const onward = (spot: Spot) =>
    spot.node.outgoing.flatMap((by) => {
      const next = by.to && spots.get(by.to);
      return next && next.index > spot.index ? [{ by, next }] : [];
    });
  const all = [...spots.values()];
  for (const spot of all) for (const { next } of onward(spot)) next.row = Math.max(next.row, spot.row + 1);

  const merit = ({ by, next }: { by: Transition; next: Spot }) => (verdictOf(by) === "approve" ? Infinity : next.reach);
  const ranked = (spot: Spot) => onward(spot).sort((a, b) => merit(b) - merit(a) || 0);
  for (const spot of all.toReversed()) spot.reach = 1 + (ranked(spot)[0]?.next.reach ?? 0);

  const taken = new Set<string>();
  const placed: Spot[] = [];
  const isNew = (spot: Spot) => Number.isNaN(spot.column);
  function placeBranch(first: Spot, beside: number) {
    const chain = [first];
    for (let last: Spot | undefined = first; (last = ranked(last).find(({ next }) => isNew(next))?.next);) {
      chain.push(last);
    }
    const rows = Array.from({ length: (chain.at(-1) ?? first).row - first.row + 1 }, (_, at) => first.row + at);
    // A branch of a branch goes further out. From the main path, a bare ending tries the left first.
    const side = Math.sign(beside) || (first.node.type === "End" ? -1 : 1);
    for (let turn = placed.length ? 1 : 0; isNew(first); turn++) {
      const column = beside + side * (beside ? turn - 1 : Math.ceil(turn / 2) * (turn % 2 ? 1 : -1));
      if (rows.some((row) => taken.has(`${column} ${row}`))) continue;
      for (const row of rows) taken.add(`${column} ${row}`);
      for (const spot of chain) spot.column = column;
    }
    placed.push(...chain);
  }
  let done = 0;
  for (const first of [...all.filter((spot) => spot.node.type === "Start"), ...all]) {
    if (isNew(first)) placeBranch(first, 0);
    for (let spot; (spot = placed[done]); done++) {
      for (const { next } of ranked(spot)) if (isNew(next)) placeBranch(next, spot.column);
    }
  }

  const heights: number[] = [];
  for (const { node, row } of all) heights[row] = Math.max(heights[row] ?? 0, sizeOf(node.element, node.type).height);
  let top = 0;
  const middles = heights.map((height) => (top += height + ROW_GAP) - ROW_GAP - height / 2);
  return new Map(
    all.map(({ node, row, column }) => {
      const size = sizeOf(node.element, node.type);
      const [x, y] = [column * COLUMN - size.width / 2, (middles[row] ?? 0) - size.height / 2];
      return [node.id, { ...size, x: snap(x), y: snap(y) }];
    }),
  );
}

/** A node stands where the XML says. One without a position goes under a node that leads to it, clear of the rest. */
export function boxesOf(graph: Graph): Boxes {
  const boxes = new Map<number, Box>();
  for (const node of graph.nodes) {
    const point = statedPoint(node.element);
    if (point) boxes.set(node.id, { ...point, ...sizeOf(node.element, node.type) });
  }
  if (!boxes.size) return arrange(graph);
  if (boxes.size === graph.nodes.length) return boxes;
  for (const node of flowOrder(graph).filter((each) => !boxes.has(each.id))) {
    const before = node.incoming.map((each) => each.from && boxes.get(each.from.id)).find(Boolean);
    const wanted = below(before ?? bounds([...boxes.values()]), sizeOf(node.element, node.type));
    boxes.set(node.id, clearOf(wanted, boxes.values()));
  }
  return boxes;
}
