import { describe, expect, test } from "vitest";
import { overlap } from "../drawing/geometry";
import { boxesOf } from "../drawing/layout";
import { Editor } from "../editor/editor";
import { copy, paste } from "../model/clipboard";
import { addAfter, connect, editTransition, insert, keepLayout, move, newNode, remove } from "../model/edits";
import { graphOf, verdictOf } from "../model/graph";
import { merge } from "../model/merge";
import { parse } from "../model/parse";
import { renameNode } from "../model/references";
import { get, write, type Element } from "../model/xml";
import { exampleText, must, node, purchase, way } from "./samples";

const SCENARIO =
  '<Scenarios><Scenario Name="s" Path="manager, rework, manager"><Act Node="manager" Label="Send back"/></Scenario></Scenarios>';
const changed = (...pairs: [string, string][]) =>
  parse(pairs.reduce((xml, [old, now]) => xml.replace(old, now), exampleText("purchase")));
const withScenario = () =>
  changed(["</Workflow>", `${SCENARIO}</Workflow>`], ["EscalateTo=", 'OnBreach="Send back" EscalateTo=']);
const boxOf = (root: Element, key: string) => must(boxesOf(graphOf(root)).get(node(root, key).id));

function expectNoOverlap(root: Element) {
  const boxes = [...boxesOf(graphOf(root)).values()];
  expect(boxes.filter((one) => boxes.some((other) => one !== other && overlap(one, other)))).toEqual([]);
}

describe("renaming", () => {
  test("a key changes every mention of it, and nothing else", () => {
    const root = withScenario();
    expect(write(renameNode(root, node(root, "manager").id, "boss"))).toBe(write(root).replace(/\bmanager\b/g, "boss"));
  });

  test("a transition keeps its gate, its deadline and its scenarios with it", () => {
    let root = withScenario();
    root = editTransition(root, way(root, "manager", "Approve").id, { Label: "Agree" });
    root = editTransition(root, way(root, "manager", "Send back").id, { Label: "Return" });
    expect(verdictOf(way(root, "manager", "Agree"))).toBe("approve");
    expect(write(root)).toContain('OnBreach="Return"');
    expect(write(root)).toContain('<Act Node="manager" Label="Return"/>');
  });

  test("a label that passes through the name of the gate's transition does not take the gate along", () => {
    const editor = new Editor(exampleText("purchase"), true);
    const { id } = way(editor.root, "manager", "Send back");
    for (const Label of ["Approv", "Approve", "Approve later"])
      editor.edit("Type", (root) => editTransition(root, id, { Label }), "run");
    expect(editor.xml).toBe(exampleText("purchase").replace("Send back", "Approve later"));
    expect(editor.state.past).toHaveLength(1);
  });
});

describe("drawing", () => {
  test("an approval's transitions are named Approve, Reject and Send back in turn", () => {
    let root = purchase();
    const made = newNode(root, { type: "Approval" });
    root = addAfter(root, node(root, "rework").id, made);
    for (const key of ["approved", "rejected", "rework"]) root = connect(root, made.id, node(root, key).id);
    expect(node(root, "approval").outgoing.map((each) => each.name)).toEqual(["Approve", "Reject", "Send back"]);
    expectNoOverlap(root);
  });

  test("a node inserted into a transition makes room for itself", () => {
    const before = purchase();
    const root = insert(before, way(before, "finance", "Approve").id, newNode(before, { type: "Delay" }));
    expect([way(root, "finance", "Approve").to?.key, node(root, "delay").outgoing[0]?.name]).toEqual(["delay", "tell"]);
    expect(boxOf(root, "finance")).toEqual(boxOf(before, "finance"));
    expect(boxOf(root, "tell").y).toBeGreaterThan(boxOf(root, "delay").y);
    expectNoOverlap(root);
  });

  test("deleting an approval takes its transitions along but does not weaken a policy", () => {
    const root = purchase();
    const xml = write(remove(root, new Set([node(root, "manager").id])));
    expect(xml.match(/.*\bmanager\b.*/g)).toEqual([expect.stringContaining('Requires="manager, finance"')]);
  });

  test("pasted nodes get keys of their own and refer to each other", () => {
    const before = purchase();
    const { root } = must(
      paste(before, copy(before, new Set(["manager", "finance"].map((key) => node(before, key).id)))),
    );
    expect(way(root, "manager_2", "Approve").to?.key).toBe("finance_2");
    expect(write(node(root, "finance_2").element)).toContain('DistinctFrom="manager_2"');
    expectNoOverlap(root);
    expect(paste(before, "plain text")).toBeUndefined();
  });

  test("a rewritten document keeps the layout, and its new nodes stand clear", () => {
    let mine = purchase();
    mine = move(mine, new Map([[node(mine, "tell").id, { x: 900, y: 900 }]]));
    mine = editTransition(mine, way(mine, "manager", "Recall").id, { LabelX: 7, LabelY: 8, ToSide: "Left" });
    const root = keepLayout(
      mine,
      changed(
        ['Key="tell"', 'Key="tell" X="1" Y="1"'],
        ["</Nodes>", '<Node Key="new" Type="End" X="0" Y="0"/></Nodes>'],
        ["</Transitions>", '<Transition From="manager" To="new"/></Transitions>'],
      ),
    );
    for (const { key } of graphOf(mine).nodes) expect(boxOf(root, key)).toEqual(boxOf(mine, key));
    expect(get(way(root, "manager", "Recall").element, "ToSide")).toBe("Left");
    expectNoOverlap(root);
  });
});

describe("merging two edits", () => {
  const combined = (mine: [string, string], theirs: [string, string]) =>
    merge(purchase(), changed(mine), changed(theirs));

  test("keeps both when they touch different things", () => {
    const edits: [string, string][] = [
      ['Label="Finance"', 'Label="Accounts"'],
      ['Duration="P2D"', 'Duration="P5D"'],
      ["@amount > 1000", "@amount > 2000"],
      ['Key="finance"', 'Key="finance" Description="New"'],
      ['<Node Key="withdrawn" Type="End" Label="Withdrawn"/>', ""],
      ["</Fields>", '<Field Name="extra"/></Fields>'],
    ];
    const words = (root: Element) =>
      write(root)
        .split(/\s+|(?=[<>])/)
        .filter(Boolean)
        .sort();
    for (const mine of edits) {
      for (const theirs of edits.filter((each) => each !== mine)) {
        expect(words(must(combined(mine, theirs)))).toEqual(words(changed(mine, theirs)));
      }
    }
  });

  test.each<[string, [string, string], [string, string]]>([
    ["one value", ["@amount > 1000", "@amount > 1"], ["@amount > 1000", "@amount > 2"]],
    ["one gate", ['Type="Sequential"', 'Type="Any"'], ['Value="Finance"', 'Value="Audit"']],
    [
      "a node that the other deleted",
      ['<Node Key="approved" Type="End" Label="Approved"/>', ""],
      ['Label="Approved"', 'Label="Done"'],
    ],
    [
      "the order of branches",
      ["@amount > 1000", "@amount > 1"],
      ["<Transitions>", '<Transitions><Transition From="size" To="tell"/>'],
    ],
  ])("gives up when both changed %s", (_name, mine, theirs) => {
    expect(combined(mine, theirs)).toBeUndefined();
  });
});

describe("the editor", () => {
  test("shows an old version on a stack of its own, and keeps the unsaved work", () => {
    const editor = new Editor(exampleText("purchase"), true);
    editor.replace("Load", exampleText("onboarding"));
    editor.openView(exampleText("declaration"), { title: "Old" });
    editor.undo();
    expect([editor.replace("Load", "<Workflow/>"), editor.xml, editor.unsaved]).toEqual([
      false,
      exampleText("declaration"),
      true,
    ]);
    editor.closeView();
    expect(editor.xml).toBe(exampleText("onboarding"));
    editor.undo();
    expect(editor.unsaved).toBe(false);
  });

  test("lets nothing but a replacement touch XML that it cannot draw", () => {
    const editor = new Editor("<Workflow", true);
    editor.edit("Edit", purchase);
    expect([editor.xml, editor.editable]).toEqual(["<Workflow", false]);
    editor.replace("Load", exampleText("purchase"), "keep");
    expect([editor.state.drawing.shapes.size, editor.editable]).toEqual([9, true]);
  });

  test("keeps a mark on its transition when an earlier one is deleted", () => {
    const editor = new Editor(exampleText("purchase"), true);
    const { id, index } = way(editor.root, "rework", "Withdraw");
    editor.mark("test", { transitions: [[index, { tone: "good" }]] });
    editor.edit("Delete", (root) => remove(root, new Set([way(root, "manager", "Recall").id])));
    expect([...must(editor.state.marks.get("test")).keys()]).toEqual([id]);
  });
});
