import { expect, test } from "vitest";
import { draw, type Drawing } from "../drawing/drawing";
import { around, overlap, touches } from "../drawing/geometry";
import { editTransition, move } from "../model/edits";
import { parse } from "../model/parse";
import { dice, EXAMPLES, exampleText, must, node, purchase, way } from "./samples";

/** Steps in a row, with jumps forwards, backwards and to themselves. */
function tangle(seed: number, count: number) {
  const { below, pick } = dice(seed);
  const keys = Array.from({ length: count }, (_, at) => at);
  const nodes = keys.map(
    (at) => `<Node Key="${at}" Type="${at ? pick(["Approval", "Standard", "Decision"]) : "Start"}"/>`,
  );
  const onward = keys
    .slice(1)
    .map((at) => `<Transition From="${Math.max(0, at - 1 - below(2))}" To="${at}" Label="Go on"/>`);
  const jumps = keys
    .slice(count / 2)
    .map(() => `<Transition From="${below(count)}" To="${below(count)}" Label="Jump"/>`);
  return parse(
    `<Workflow><Nodes>${nodes.join("")}</Nodes><Transitions>${[...onward, ...jumps].join("")}</Transitions></Workflow>`,
  );
}

function expectClear({ shapes, lines }: Drawing) {
  const boxes = [...shapes.values()].map((shape) => shape.box);
  expect(boxes.filter((one) => boxes.some((other) => one !== other && overlap(one, other)))).toEqual([]);
  for (const { route, wanted } of lines.values()) {
    const { points } = route;
    expect(boxes.filter((box) => touches(points, box, -1))).toEqual([]);
    expect([touches(points.slice(0, 1), wanted.from, 1), touches(points.slice(-1), wanted.to, 1)]).toEqual([
      true,
      true,
    ]);
    expect(points.slice(1).every(({ x, y }, at) => x === points[at]?.x || y === points[at]?.y)).toBe(true);
  }
}

test("no node covers another, and every line runs at right angles from node to node, round all the others", () => {
  for (let seed = 0; seed < 30; seed++) expectClear(draw(tangle(seed, 4 + (seed % 15) * 3)));
});

test.each(EXAMPLES)("in %s, no label covers a node or another label", (name) => {
  const drawing = draw(parse(exampleText(name)));
  expectClear(drawing);
  const labels = [...drawing.lines.values()].flatMap(({ route, caption }) =>
    caption ? [around(route.label, caption.size)] : [],
  );
  const all = [...labels, ...[...drawing.shapes.values()].map((shape) => shape.box)];
  expect(labels.filter((label) => all.some((other) => other !== label && overlap(label, other)))).toEqual([]);
});

test("the approved path runs straight down, and a loop back is told apart", () => {
  const root = purchase();
  const { lines } = draw(root);
  expect(must(lines.get(way(root, "finance", "Approve").id)).route.points).toHaveLength(2);
  expect([...lines.values()].filter((line) => line.back).map((line) => line.transition.name)).toEqual(["Resubmit"]);
});

test("a line keeps to the sides that were chosen and goes by its moved label", () => {
  const before = purchase();
  const { id } = way(before, "size", "finance");
  const drawing = draw(editTransition(before, id, { LabelX: -600, LabelY: 240, FromSide: "left", ToSide: "Left" }));
  const { route, wanted } = must(drawing.lines.get(id));
  expect(touches(route.points, { x: -600, y: 240, width: 0, height: 0 }, 1)).toBe(true);
  expect([route.points[0]?.x, route.points.at(-1)?.x]).toEqual([wanted.from.x, wanted.to.x]);
  expectClear(drawing);
});

test("in a large drawing, lines get out of the way of a node that is dropped on them", () => {
  const root = tangle(1, 60);
  const before = draw(root);
  const boxes = [...before.shapes.values()].map((shape) => shape.box);
  const places = [...before.lines.values()].map(({ route }) => around(route.label, { width: 216, height: 72 }));
  const onALine = must(places.find((place) => !boxes.some((box) => overlap(place, box, 48))));
  expectClear(draw(move(root, new Map([[node(root, "30").id, onALine]])), before));
});

test("absurd positions and sizes are drawn within bounds", () => {
  const nodes = '<Node Key="a" X="1e300" Y="-1e300" Width="1e9"/><Node Key="b" X="0" Y="0" Height="-4"/>';
  const { shapes, lines } = draw(
    parse(`<Workflow><Nodes>${nodes}</Nodes><Transitions><Transition From="a" To="b"/></Transitions></Workflow>`),
  );
  expect([...shapes.values()].map(({ box }) => [box.width, box.height])).toEqual([
    [960, 72],
    [216, 48],
  ]);
  expect(lines.size).toBe(1);
});
