/** The rows of any element, from the server's description of the language. */

import { useContext, useState, type ReactNode } from "react";
import { who } from "../drawing/captions";
import { useDesigner } from "../editor/context";
import type { ElementSpec, Language, RowSpec } from "../editor/server";
import { gettext } from "../i18n";
import { graphOf, isManual, same, type Graph, type Node } from "../model/graph";
import { unique } from "../model/references";
import { append, children, create, get, map, set, setText, textOf, type Element } from "../model/xml";
import { Cards } from "./Cards";
import { Payload } from "./Payload";
import { actionOf, fieldNames, NEW_FIELD, placeIn, placeOf, setAttribute, takes, typeOf, type Place } from "./places";
import { Category, NodeContext, Row } from "./Row";

/** Whether a row that the language allows would mean anything here. One that has a value is shown regardless. */
function matters(
  { name, picker }: RowSpec,
  { tag, element }: Place,
  node: Node | undefined,
  graph: Graph,
  language: Language,
): boolean {
  if (picker === "rule") return !["", "initiator"].includes(get(element, "Type").toLowerCase());
  if (name === "Activity") return isManual(node);
  if (name === "SaveAs") return actionOf(element, language)?.has_result ?? true;
  if (tag === "Transition" && ["By", "Edits", "RequireComment"].includes(name)) {
    return isManual(graph.byKey.get(get(element, "From")));
  }
  return true;
}

function captioned(row: RowSpec, { tag, element }: Place): RowSpec {
  // Clearing it removes the assignment, and the step stays with whoever had the last.
  if (row.name === "Type" && tag === "Assignment") return { ...row, required: false };
  if (row.picker !== "rule") return row;
  const captions = new Map([
    ["role", gettext("Role")],
    ["user", gettext("Person")],
    ["fieldvalue", gettext("Field")],
    ["manager", gettext("Which Manager")],
  ]);
  const type = get(element, "Type").toLowerCase();
  return { ...row, caption: captions.get(type) ?? row.caption, required: type !== "manager" };
}

/** The element's attributes, as one list of rows for each category that has any. */
export function useCategories(place: Place): { title: string; rows: ReactNode[] }[] {
  const [{ editor, language, definition }, node] = [useDesigner(), useContext(NodeContext)];
  const [spec, { element }] = [language.elements[place.tag], place];
  if (!spec) return [];
  const shown = (row: RowSpec) =>
    get(element, row.name) ||
    (takes(row, typeOf(element, spec)) && matters(row, place, node, graphOf(editor.root), language));
  const draw = (row: RowSpec) => (
    <Row
      key={row.name}
      spec={captioned(row, place)}
      element={element}
      value={get(element, row.name) || (row.name === "Type" ? spec.default_type : "")}
      locked={place.tag === "Workflow" && row.name === "Name" && get(element, "Name") === definition.name}
      change={(root, value) => setAttribute(root, place, row.name, value, language, editor.state.saved.root)}
    />
  );
  return spec.categories
    .map(({ title, rows }) => ({ title, rows: rows.filter(shown).map(draw) }))
    .filter(({ rows }) => rows.length);
}

export const inCategories = (categories: ReturnType<typeof useCategories>) =>
  categories.map(({ title, rows }) => (
    <Category key={title} title={title}>
      {rows}
    </Category>
  ));

function FlatRows({ place }: { place: Place }) {
  return (
    <>
      {useCategories(place).flatMap(({ rows }) => rows)}
      <Children place={place} />
    </>
  );
}

function newItem(tag: string, root: Element): Element {
  if (tag === "Field") return create(tag, { Name: unique(NEW_FIELD, fieldNames(root)), Type: "Text" });
  return create(tag, tag === "Approver" ? { Type: "Role" } : {});
}

/** In a Sequential gate a new approver comes after the others. Without an Order, all would be asked at once. */
function inTurn(gate: Element): Element {
  const rules = children(gate, "Approver");
  if (rules.length < 2 || !same(get(gate, "Type") || "Sequential", "Sequential")) return gate;
  const ordered = rules.some((each) => get(each, "Order"));
  const last = ordered ? Math.max(...rules.map((each) => Number(get(each, "Order")) || 0)) : 1;
  return map(gate, (each) => {
    if (each.id === rules.at(-1)?.id) return set(each, { Order: last + 1 });
    return !ordered && each.tag === "Approver" ? set(each, { Order: 1 }) : each;
  });
}

function headingOf(item: Element, spec: ElementSpec): [string, string] {
  if (item.tag === "Approver") return [who(item), get(item, "When")];
  const type = spec.categories.flatMap((each) => each.rows).find((row) => row.name === "Type");
  const title = ["Label", "Name", "Event", "Cron", "Node"].map((name) => get(item, name)).find(Boolean);
  const detail = type?.choices?.find((each) => same(each.value, typeOf(item, spec)))?.caption;
  return [title ?? spec.categories[0]?.title ?? item.tag, detail ?? ""];
}

export function List({ parent, tag }: { parent: Place; tag: string }) {
  const spec = useDesigner().language.elements[tag];
  if (!spec) return null;
  const words = spec.list ?? {
    title: tag,
    add: gettext("Add %(name)s", { name: tag }),
    remove: gettext("Remove %(name)s", { name: tag }),
  };
  return (
    <Category title={parent.tag === "Field" ? gettext("Columns") : words.title}>
      <Cards
        {...{ parent, tag, words }}
        make={(root) => newItem(tag, root)}
        prepare={tag === "Approver" ? inTurn : undefined}
        heading={(item) => headingOf(item, spec)}
        unfolded={tag === "Approver"}
        rows={(item) => <FlatRows place={placeOf(item)} />}
      />
    </Category>
  );
}

/** An element that is there only while its flag is true. */
function Optional({ parent, tag, spec }: { parent: Place; tag: string; spec: ElementSpec }) {
  const place = placeIn(parent, tag);
  // The XML cannot tell false from unset.
  const [off, setOff] = useState("");
  function change(root: Element, value: string) {
    setOff(value === "false" ? value : "");
    if (value !== "true") return place.change(root, () => null);
    const made = create(tag, tag === "Sla" ? { Duration: "P2D" } : {});
    return parent.change(root, (each) => append(each, made));
  }
  return (
    <Category title={spec.categories[0]?.title ?? tag}>
      <Row
        spec={{ name: tag, caption: spec.flag, help: spec.help, kind: "boolean" }}
        value={place.element ? "true" : off}
        change={change}
      />
      {place.element && <FlatRows place={placeOf(place.element)} />}
    </Category>
  );
}

/** An element that is always shown: its first category, its own children, then its other categories. */
function Inline({ place }: { place: Place }) {
  const categories = inCategories(useCategories(place));
  return (
    <>
      {categories.slice(0, 1)}
      <Children place={place} />
      {categories.slice(1)}
    </>
  );
}

export function Children({ place, only = () => true }: { place: Place; only?: (tag: string) => boolean }) {
  const { language } = useDesigner();
  const outer = language.elements[place.tag];
  return outer?.children.map((described) => {
    const { tag, repeats } = described;
    const [spec, inner] = [language.elements[tag], placeIn(place, tag)];
    if (!spec || !only(tag) || !(inner.element ?? takes(described, typeOf(place.element, outer)))) return null;
    if (repeats) return <List key={tag} parent={place} tag={tag} />;
    if (spec.body === "payload") return <Payload key={tag} place={inner} action={actionOf(place.element, language)} />;
    if (spec.body === "sql") {
      return (
        <Category key={tag} title={gettext("SQL")}>
          <Row
            spec={{ name: tag, caption: gettext("Statement"), help: spec.help, kind: "sql" }}
            value={textOf(inner.element)}
            change={(root, value) => inner.change(root, (each) => setText(each, value.trim()))}
          />
        </Category>
      );
    }
    const always = tag === "ApprovalConfig" || tag === "Assignment";
    return always ? <Inline key={tag} place={inner} /> : <Optional key={tag} parent={place} tag={tag} spec={spec} />;
  });
}
