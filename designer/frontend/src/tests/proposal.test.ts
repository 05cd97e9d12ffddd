import { expect, test } from "vitest";
import { fit, losses, type Proposal } from "../assistant/proposal";
import { parseWorkflow } from "../model/parse";
import { write } from "../model/xml";

const ASKED = `<Workflow Name="A">
  <Nodes><Node Key="start" Type="Start"/><Node Key="boss" Type="Approval" Label="Boss"/></Nodes>
  <Policies><Policy Name="Seen" Requires="boss"/></Policies>
  <Scenarios><Scenario Name="Big" Open="boss"><Act Type="Wait"/></Scenario></Scenarios>
</Workflow>`;
const edited = (old: string | RegExp, now: string) => parseWorkflow(ASKED.replace(old, now));
const asked = parseWorkflow(ASKED);
const against = (compared_with: Proposal["compared_with"]): Proposal => ({
  xml: "",
  compared_with,
  diff: { changes: [], nodes: {}, edges: [] },
  warnings: [],
});

test("a move is no edit, another edit is kept, and one to the same thing clashes", () => {
  const proposed = edited('Label="Boss"', 'Label="Chief"');
  expect(fit(asked, edited('Key="boss"', 'Key="boss" X="5" Y="5"'), proposed).state).toBe("same");
  const both = fit(asked, edited('Type="Start"', 'Type="Start" Label="Go"'), proposed);
  expect(both.state).toBe("merges");
  expect(write(both.root)).toMatch(/Label="Go".*Label="Chief"/s);
  expect(fit(asked, edited('Label="Boss"', 'Label="Mine"'), proposed).state).toBe("clashes");
});

test("a weakened scenario is called out, and a respelt one is not", () => {
  expect(losses(asked, edited('Name="Big" Open="boss">', "Open='boss' Name='Big'>\n"), against("canvas"))).toEqual([]);
  expect(losses(asked, edited('<Act Type="Wait"/>', ""), against("canvas"))).toEqual([
    "The scenario “Big” is changed or removed.",
  ]);
});

test("what a canvas with errors loses is called out, since no diff has it", () => {
  const bare = edited(/<Node Key="boss"[^>]*>|<Policy [^>]*>/g, "");
  expect(losses(asked, bare, against("canvas"))).toEqual([]);
  expect(losses(asked, bare, against("nothing"))).toEqual([
    "The approval “Boss” is removed.",
    "The policy “Seen” is changed or removed.",
  ]);
});
