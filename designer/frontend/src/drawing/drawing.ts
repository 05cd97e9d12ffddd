/** A document as shapes and lines, for the editor and the viewer alike. */

import { graphOf, spelled, type Node, type Transition } from "../model/graph";
import { get, type Element } from "../model/xml";
import { captionOf, type Caption } from "./captions";
import { around, bounds, SIDES, statedPoint, touches, type Box } from "./geometry";
import { boxesOf } from "./layout";
import { elbow, goesBack, Router, type Route, type Wanted } from "./routing";

export interface Shape {
  readonly node: Node;
  readonly box: Box;
}

export interface Line {
  readonly transition: Transition;
  readonly caption: Caption | undefined;
  readonly wanted: Wanted;
  readonly route: Route;
  readonly back: boolean;
}

export interface Drawing {
  readonly shapes: ReadonlyMap<number, Shape>;
  readonly lines: ReadonlyMap<number, Line>;
}

/** With more lines than this, an edit reroutes only those that it touches. */
const MANY = 40;
const sameAt = (one?: Partial<Box>, other?: Partial<Box>) =>
  one?.x === other?.x && one?.y === other?.y && one?.width === other?.width && one?.height === other?.height;
const alike = (one: Wanted, other: Wanted) =>
  (["from", "to", "labelSize", "labelAt"] as const).every((name) => sameAt(one[name], other[name])) &&
  one.fromSide === other.fromSide &&
  one.toSide === other.toSide;

/** `passing` is for a frame of a drag, which must be quick above all. */
export function draw(root: Element, previous?: Drawing, passing = false): Drawing {
  const graph = graphOf(root);
  const boxes = boxesOf(graph);
  const shapes = new Map<number, Shape>();
  const moved: Box[] = [];
  for (const node of graph.nodes) {
    const [box, old] = [boxes.get(node.id), previous?.shapes.get(node.id)];
    if (!box) continue;
    const still = old && sameAt(old.box, box);
    if (!still) moved.push(box);
    shapes.set(node.id, { node, box: still ? old.box : box });
  }

  const drafts = graph.transitions.flatMap((transition): Omit<Line, "route">[] => {
    const { id, element } = transition;
    const [from, to] = [transition.from, transition.to].map((node) => node && shapes.get(node.id)?.box);
    if (!from || !to) return [];
    const old = previous?.lines.get(id);
    if (passing && old?.transition.element === element && old.wanted.from === from && old.wanted.to === to)
      return [old];
    const caption = captionOf(transition);
    const [fromSide, toSide] = ["FromSide", "ToSide"].map((name) => spelled(get(element, name), SIDES));
    const wanted = { id, from, to, fromSide, toSide, labelSize: caption?.size, labelAt: statedPoint(element, "Label") };
    return [{ transition, caption, wanted, back: goesBack(wanted) }];
  });

  const many = drafts.length > MANY;
  const routes = new Map<number, Route>();
  for (const { wanted } of many ? drafts : []) {
    const old = previous?.lines.get(wanted.id);
    const holds = old && alike(old.wanted, wanted) && (passing || !moved.some((box) => touches(old.route.points, box)));
    if (holds) routes.set(wanted.id, old.route);
    else if (passing) routes.set(wanted.id, elbow(wanted));
  }
  if (routes.size < drafts.length) {
    const router = new Router(boxes.values(), drafts.length > 4 * MANY ? 1.4 : 1.02);
    const order = Router.order(drafts.map((draft) => draft.wanted));
    for (const wanted of order) {
      const kept = routes.get(wanted.id);
      if (kept) router.keep(wanted, kept);
    }
    for (const wanted of order) if (!routes.has(wanted.id)) routes.set(wanted.id, router.route(wanted));
  }
  const lines = drafts.map((draft) => ({ ...draft, route: routes.get(draft.wanted.id) ?? elbow(draft.wanted) }));
  return { shapes, lines: new Map(lines.map((line) => [line.transition.id, line])) };
}

export function extent({ shapes, lines }: Drawing): Box {
  return bounds([
    ...[...shapes.values()].map((shape) => shape.box),
    ...[...lines.values()].flatMap(({ route, caption }) =>
      caption ? [...route.points, around(route.label, caption.size)] : route.points,
    ),
  ]);
}
