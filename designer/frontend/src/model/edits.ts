/** Changes to the drawing. Each takes a document and gives another. */

import { actionName, typeName } from "../drawing/captions";
import { around, below, centre, clearOf, defaultSize, ROW_GAP, snap, statedPoint } from "../drawing/geometry";
import type { Box, Point } from "../drawing/geometry";
import { arrange, boxesOf, type Boxes } from "../drawing/layout";
import { gettext } from "../i18n";
import { gateNames, graphOf, isManual, named, type Node, type NodeType } from "./graph";
import { followNames, identifier, mapKeys, unique } from "./references";
import { append, create, get, inChild, map, set, update, type Element, type Values } from "./xml";

/** What the palette offers: a type of node, or an Action of one type. */
export interface Kind {
  readonly type: NodeType;
  readonly action?: string;
}

export const kindName = ({ type, action }: Kind) => (action ? actionName(action) : typeName(type));

export const LINE_LAYOUT = { LabelX: null, LabelY: null, FromSide: null, ToSide: null };

export function blank(details: Values): Element {
  const start = create("Node", { Key: "start", Type: "Start", Label: typeName("Start") });
  return { ...create("Workflow", details, create("Nodes", {}, start), create("Transitions")), after: "\n" };
}

export const addTo = (root: Element, section: string, ...items: Element[]) =>
  items.length ? inChild(root, section, (each) => append(each, ...items)) : root;

function position(root: Element, boxes: Boxes): Element {
  return map(root, (element) => {
    const box = boxes.get(element.id);
    return box ? set(element, { X: Math.round(box.x), Y: Math.round(box.y) }) : element;
  });
}

const pins = new WeakMap<Element, Element>();

/** Writes down where the nodes without a position stand, so that they stay there when the drawing changes. */
export function pinned(root: Element): Element {
  const graph = graphOf(root);
  const loose = ([id]: [number, Box]) => !statedPoint(graph.node.get(id)?.element ?? root);
  const made = pins.get(root) ?? position(root, new Map([...boxesOf(graph)].filter(loose)));
  pins.set(root, made);
  return made;
}

export function tidy(root: Element): Element {
  const plain = map(root, (element) => (element.tag === "Transition" ? set(element, LINE_LAYOUT) : element));
  return position(plain, arrange(graphOf(plain)));
}

/** A label that the author placed goes along when both of its nodes move. */
export function move(source: Element, places: ReadonlyMap<number, Point>): Element {
  const root = pinned(source);
  const graph = graphOf(root);
  return map(root, (element) => {
    const place = places.get(element.id);
    if (place) return set(element, { X: Math.round(place.x), Y: Math.round(place.y) });
    const { from, to } = graph.transition.get(element.id) ?? {};
    if (!from || !to || !places.has(to.id)) return element;
    const [label, old, now] = [statedPoint(element, "Label"), statedPoint(from.element), places.get(from.id)];
    if (!label || !old || !now) return element;
    return set(element, { LabelX: Math.round(label.x + now.x - old.x), LabelY: Math.round(label.y + now.y - old.y) });
  });
}

export function resize(root: Element, id: number, box: Box): Element {
  const values = { X: snap(box.x), Y: snap(box.y), Width: snap(box.width), Height: snap(box.height) };
  return update(pinned(root), id, (element) => set(element, values));
}

/** What a new node of a type holds, so that it can be published with little more. */
export function contentsFor(type: NodeType): { values: Values; children: Element[] } {
  const children = {
    Approval: [create("ApprovalConfig", { Type: "Sequential" }, create("Approver", { Type: "Manager" }))],
    Standard: [create("Assignment", { Type: "Initiator" })],
  }[type as string];
  return { values: type === "Delay" ? { Duration: "P1D" } : {}, children: children ?? [] };
}

export function newNode(root: Element, kind: Kind): Element {
  const label = kindName(kind);
  const key = unique(identifier(label) || kind.type.toLowerCase(), graphOf(root).byKey.keys());
  const { values, children } = contentsFor(kind.type);
  const own = { Key: key, Type: kind.type, Label: label, ActionType: kind.action ?? null, ...values };
  return create("Node", own, ...children);
}

const sizeFor = (node: Element) => defaultSize(get(node, "Type") as NodeType);

/** Adds a node with its centre at a point, or as near to it as is free. */
export function addAt(source: Element, node: Element, point: Point): Element {
  const root = pinned(source);
  const wanted = around(point, sizeFor(node));
  const { x, y } = clearOf(wanted, boxesOf(graphOf(root)).values());
  return addTo(root, "Nodes", set(node, { X: snap(x), Y: snap(y) }));
}

/** Adds a node that follows another: under it, unless a point is given. */
export function addAfter(root: Element, from: number, node: Element, point?: Point): Element {
  const box = boxesOf(graphOf(root)).get(from);
  if (!box) return root;
  return connect(addAt(root, node, point ?? centre(below(box, sizeFor(node)))), from, node.id);
}

/** Puts a node into a transition, and moves what lies under it down to make room. */
export function insert(source: Element, id: number, node: Element): Element {
  let root = pinned(source);
  const [{ from, to } = {}, boxes] = [graphOf(root).transition.get(id), boxesOf(graphOf(root))];
  const [start, end] = [from && boxes.get(from.id), to && boxes.get(to.id)];
  if (!to || !start || !end) return source;
  let point = { x: (centre(start).x + centre(end).x) / 2, y: (centre(start).y + centre(end).y) / 2 };
  if (end.y > start.y + start.height) {
    const wanted = below({ ...start, x: end.x, width: end.width }, sizeFor(node));
    const shift = Math.max(0, snap(wanted.y + wanted.height + ROW_GAP - end.y));
    const lower = [...boxes].filter(([, box]) => box.y > start.y + start.height);
    root = move(root, new Map(lower.map(([each, box]) => [each, { x: box.x, y: box.y + shift }])));
    point = centre(wanted);
  }
  root = editTransition(addAt(root, node, point), id, { To: get(node, "Key"), ...LINE_LAYOUT });
  return connect(root, node.id, to.id);
}

export const canLeave = (node: Node) => node.type !== "End";
export const canEnter = (node: Node) => node.type !== "Start";
export const canConnect = (from: Node, to: Node) => canLeave(from) && canEnter(to) && (from !== to || isManual(from));

/** Whether a node has all the outgoing transitions that its type allows. */
export const isFull = (node: Node) =>
  !canLeave(node) || (node.outgoing.length > 0 && ["Start", "Action", "Delay", "Join"].includes(node.type ?? ""));

function firstValues(from: Node, to: Node): Values {
  if (!isManual(from)) return {};
  const taken = from.outgoing.map((each) => each.name);
  if (from.type === "Standard") return { Label: unique(taken.length ? to.title : gettext("Done"), taken, " ") };
  const { approve, reject } = gateNames(from);
  if (!named(from, approve).length) return { Label: approve };
  const label = named(from, reject).length ? unique(gettext("Send back"), taken, " ") : reject;
  return { Label: label, RequireComment: "true" };
}

export function connect(root: Element, fromId: number, toId: number, values: Values = {}): Element {
  const [from, to] = [fromId, toId].map((id) => graphOf(root).node.get(id));
  if (!from || !to) return root;
  const made = create("Transition", { From: from.key, To: to.key, ...firstValues(from, to), ...values });
  return addTo(pinned(root), "Transitions", made);
}

export function editTransition(source: Element, id: number, values: Values): Element {
  const root = Object.keys(values).some((name) => name === "From" || name === "To" || name in LINE_LAYOUT)
    ? pinned(source)
    : source;
  return followNames(
    root,
    update(root, id, (element) => set(element, values)),
  );
}

/**
 * A node takes its transitions along, and DistinctFrom forgets it. A policy does not: that it names a missing node
 * is an error, since a policy that let itself be weakened by a deletion would guard nothing.
 */
export function remove(root: Element, ids: ReadonlySet<number>): Element {
  const { nodes, transitions } = graphOf(root);
  const loose = transitions.filter(({ from, to }) => [from, to].some((node) => node && ids.has(node.id)));
  const gone = new Set([...ids, ...loose.map((each) => each.id)]);
  const left = new Set(nodes.filter((node) => !gone.has(node.id)).map((node) => node.key));
  const lost = new Set(nodes.map((node) => node.key).filter((key) => !left.has(key)));
  return map(pinned(root), (element) => {
    if (gone.has(element.id)) return null;
    return element.tag === "ApprovalConfig" ? mapKeys(element, (key) => (lost.has(key) ? null : key)) : element;
  });
}

/** Gives a rewritten document the layout of the one that it replaces. Its new nodes go beside their neighbours. */
export function keepLayout(current: Element, proposed: Element): Element {
  const [old, graph] = [graphOf(pinned(current)), graphOf(proposed)];
  const unused = new Set(old.transitions);
  const copy = (element: Element, from: Element | undefined, names: string[]) =>
    set(element, Object.fromEntries(names.map((name) => [name, get(from, name) || null])));
  const made = map(proposed, (element) => {
    const node = graph.node.get(element.id);
    if (node) return copy(element, old.byKey.get(node.key)?.element, ["X", "Y", "Width", "Height"]);
    if (!graph.transition.has(element.id)) return element;
    const like = (names: string[]) =>
      [...unused].find((each) => names.every((name) => get(each.element, name) === get(element, name)));
    const match = like(["From", "To", "Label"]) ?? like(["From", "To"]);
    if (match) unused.delete(match);
    return copy(element, match?.element, Object.keys(LINE_LAYOUT));
  });
  return pinned(made);
}
