/** Nodes travel as XML text, so they can be pasted into another tab or an editor. */

import { bounds, CELL, overlap, snap } from "../drawing/geometry";
import { boxesOf } from "../drawing/layout";
import { addTo, move, pinned } from "./edits";
import { graphOf } from "./graph";
import { tryParse, XmlError } from "./parse";
import { followNames, mapKeys, unique } from "./references";
import { create, write, type Element } from "./xml";

/** The nodes, with the transitions among them. */
export function copy(root: Element, ids: ReadonlySet<number>): string {
  const { nodes, transitions } = graphOf(pinned(root));
  const inner = transitions.filter(({ from, to }) => from && to && ids.has(from.id) && ids.has(to.id));
  const withNodes = addTo(
    create("Workflow"),
    "Nodes",
    ...nodes.filter(({ id }) => ids.has(id)).map((each) => each.element),
  );
  return write(addTo(withNodes, "Transitions", ...inner.map((each) => each.element)));
}

/** Adds copied nodes under keys of their own, to the right of whatever they would cover. */
export function paste(root: Element, text: string): { root: Element; ids: number[] } | undefined {
  const parsed = tryParse(text);
  if (parsed instanceof XmlError || !graphOf(parsed).nodes.length) return undefined;
  const taken = new Set(graphOf(root).byKey.keys());
  const keys = new Map<string, string>();
  for (const { key } of graphOf(parsed).nodes) {
    const free = unique(taken.has(key) ? key.replace(/_\d+$/, "") : key, taken);
    keys.set(key, free);
    taken.add(free);
  }
  const renamed = followNames(
    parsed,
    mapKeys(parsed, (key) => keys.get(key) ?? key),
  );
  const boxes = boxesOf(graphOf(renamed));
  const others = [...boxesOf(graphOf(root)).values()].sort((a, b) => a.x - b.x);
  const all = bounds([...boxes.values()]);
  const x = others.reduce(
    (left, other) => (overlap({ ...all, x: left }, other, 3 * CELL) ? other.x + other.width + 6 * CELL : left),
    all.x,
  );
  const places = new Map([...boxes].map(([id, box]) => [id, { x: box.x + snap(x - all.x), y: box.y }]));
  const { nodes, transitions } = graphOf(move(renamed, places));
  const withNodes = addTo(pinned(root), "Nodes", ...nodes.map((each) => each.element));
  return {
    root: addTo(withNodes, "Transitions", ...transitions.map((each) => each.element)),
    ids: nodes.map((each) => each.id),
  };
}
