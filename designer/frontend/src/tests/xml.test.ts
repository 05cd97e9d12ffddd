import { JSDOM } from "jsdom";
import { describe, expect, test } from "vitest";
import { move, tidy } from "../model/edits";
import { graphOf } from "../model/graph";
import { parse, tryParse, XmlError } from "../model/parse";
import { append, create, get, inChild, set, setText, textOf, update, write } from "../model/xml";
import { dice, EXAMPLES, exampleText } from "./samples";

const { DOMParser, XMLSerializer } = new JSDOM().window;
const oracle = (xml: string) => new DOMParser().parseFromString(xml, "application/xml");

/** A workflow in any of the spellings that XML allows, with things in it that the designer does not know. */
function oddWorkflow(seed: number): string {
  const { pick, times, below } = dice(seed);
  const space = () => pick([" ", "  ", "\n   ", "\t"]);
  const words = () =>
    times(4, () => pick(["a", "é", "😀", " ", "&amp;", "&lt;", ">", "&#10;", "&#x41;", "&quot;", "{{x}}", "\n"])).join(
      "",
    );
  const attribute = (name: string, value: string) =>
    space() + name + pick(["=", " = "]) + pick([`"${value}"`, `'${value}'`]);
  const aside = () => pick(["", "\n  ", "<!-- a <note> & more -->", "<?keep this?>"]);
  const tag = (name: string, attributes: string, inner: string) =>
    `<${name}${attributes}${pick(["", " "])}` +
    (inner || below(2) ? `>${inner}</${name}${pick(["", " "])}>` : "/>") +
    aside();
  const unknown = (): string =>
    tag(
      "Extra",
      attribute("Odd", words()),
      times(2, () => pick([words, unknown, () => "<![CDATA[ <b> & ]]>"])()).join(""),
    );
  const nodes = times(8, (at) => {
    const place = pick(["", attribute("X", String(below(900))) + attribute("Y", pick(["12.5", "1e2", "oops"]))]);
    const own = attribute("Key", `n${at}`) + attribute("Type", pick(["start", "APPROVAL", "End", "Nonsense"]));
    return tag("Node", own + attribute("Label", words()) + place, times(1, unknown).join(""));
  });
  const ways = times(12, () =>
    tag("Transition", attribute("From", `n${below(8)}`) + attribute("To", `n${below(8)}`), ""),
  );
  const sections = [tag("Nodes", "", nodes.join("")), tag("Transitions", "", ways.join("")), unknown()];
  const inner = (below(2) ? sections : sections.reverse()).join("");
  return pick(["", '<?xml version="1.0"?>']) + aside() + tag("Workflow", attribute("Name", words()), inner);
}

function meaning(xml: string): string {
  const read = oracle(xml);
  expect(read.querySelector("parsererror")).toBeNull();
  for (const each of read.querySelectorAll("Node")) for (const name of ["X", "Y"]) each.removeAttribute(name);
  return new XMLSerializer().serializeToString(read);
}

describe("any workflow", () => {
  const sources = [...EXAMPLES.map(exampleText), ...Array.from({ length: 300 }, (_, seed) => oddWorkflow(seed))];

  test("is written back character for character", () => {
    for (const xml of sources) expect(write(parse(xml))).toBe(xml);
  });

  test("is read as another parser reads it", () => {
    for (const xml of sources) {
      const theirs = [...oracle(xml).querySelectorAll("Node")].map((each) => each.getAttribute("Label")?.trim() ?? "");
      expect(graphOf(parse(xml)).nodes.map((each) => get(each.element, "Label"))).toEqual(theirs);
    }
  });

  test("means the same after it is moved and tidied", () => {
    for (const xml of sources) {
      const root = parse(xml);
      const moved = move(
        root,
        new Map(
          graphOf(root)
            .nodes.slice(0, 1)
            .map(({ id }) => [id, { x: 5, y: 6 }]),
        ),
      );
      expect(meaning(write(tidy(moved)))).toBe(meaning(xml));
    }
  });
});

test.each(['a < b & "c"', "]]>", "one\n\ttwo", "😀 $& </Sql>"])("%j stays text", (text) => {
  const read = oracle(write(setText(create("Sql", { Label: text }), text))).documentElement;
  expect([read.getAttribute("Label"), read.textContent]).toEqual([text, text]);
});

test("characters that XML cannot hold are left out", () => {
  expect(write(create("A", { B: "x\u0000\ud800\u001by" }))).toBe('<A B="xy"/>');
});

test("new elements are indented like their siblings, and leave no trace when removed", () => {
  const xml = "<A>\n\t<B>\n\t\t<C/>\n\t</B>\n</A>";
  const made = create("D");
  const root = inChild(parse(xml), "B", (each) => append(each, made));
  expect(write(root)).toBe("<A>\n\t<B>\n\t\t<C/>\n\t\t<D/>\n\t</B>\n</A>");
  expect(write(update(root, made.id, () => null))).toBe(xml);
});

test("a comment inside a text outlives an edit of the text", () => {
  const edited = set(setText(parse("<Sql a='1'>old<!-- why --></Sql>"), "new"), { b: 2 });
  expect([write(edited), textOf(edited)]).toEqual([`<Sql a='1' b="2"><!-- why -->new</Sql>`, "new"]);
});

test.each([
  "",
  "<Workflow>",
  "<Workflow></Nodes>",
  '<Workflow a="1" a="2"/>',
  '<Workflow a="<"/>',
  "<Workflow>&nbsp;</Workflow>",
  "<Workflow>&#0;</Workflow>",
  "<Workflow>a & b</Workflow>",
  "<Workflow/><Workflow/>",
  "<!DOCTYPE a><Workflow/>",
  "<Other/>",
  "<Workflow>" + "<a>".repeat(100_000),
])("broken XML %# is refused", (xml) => {
  expect(tryParse(xml)).toBeInstanceOf(XmlError);
});
