/** Completion of variables, in guards, templates and SQL. */

import { gettext } from "../i18n";
import { graphOf, same } from "../model/graph";
import { child, children, get, names, within, type Element } from "../model/xml";
import { matching, type Suggest, type Suggestion } from "../ui/Combo";

export interface Variable {
  readonly path: string;
  readonly hint: string;
  /** Its declaration, if it is a field. */
  readonly field?: Element;
}

export const fieldsOf = (root: Element) => within(root, "Fields", "Field");

export function variablesOf(root: Element, builtIns: readonly string[]): Variable[] {
  const declared = (field: Element, prefix: string): Variable[] => {
    const path = prefix + get(field, "Name");
    return [
      { path, hint: get(field, "Label"), field },
      ...children(field, "Field").flatMap((each) => declared(each, `${path}.`)),
    ];
  };
  const results = graphOf(root).nodes.flatMap(({ element, title }) =>
    [get(element, "SaveAs"), ...children(child(element, "Payload"), "Set").map((each) => get(each, "Name"))]
      .filter(Boolean)
      .map((path) => ({ path, hint: gettext("from %(step)s", { step: title }) })),
  );
  const builtIn = builtIns.map((path) => ({ path, hint: gettext("built in") }));
  return [...fieldsOf(root).flatMap((each) => declared(each, "")), ...results, ...builtIn];
}

export const spelledAs = (variables: readonly Variable[], before: string, after = ""): Suggestion[] =>
  variables.map(({ path, hint }) => ({ value: before + path + after, hint }));

const WORD = String.raw`[\p{L}\p{N}_.]`;
const AFTER_AT = new RegExp(`(?<!${WORD})@(${WORD}*)$`, "u");
const IN_BRACES = new RegExp(String.raw`\{\{+\s*([^{}]*[\s(])?(${WORD}*)$`, "u");
const AFTER_VARIABLE = new RegExp(String.raw`@(${WORD}+)\s+(?:([=!]=|CONTAINS)\s+)?$`, "iu");

function completeWord(variables: readonly Variable[], text: string, caret: number, typed: string, after = "") {
  const items = matching(spelledAs(variables, ""), typed).sort(
    (a, b) => Number(b.value.startsWith(typed)) - Number(a.value.startsWith(typed)),
  );
  const rest = new RegExp(`^${WORD}*`, "u").exec(text.slice(caret))?.[0] ?? "";
  const finished = !after && variables.some(({ path }) => path === typed + rest);
  const completed = finished ? [] : items.map((each) => ({ ...each, value: each.value + after }));
  return { from: caret - typed.length, to: caret + rest.length, items: completed, eager: true };
}

export const afterAt =
  (variables: readonly Variable[]): Suggest =>
  (text, caret) => {
    const typed = AFTER_AT.exec(text.slice(Math.max(0, caret - 200), caret))?.[1];
    return typed === undefined ? undefined : completeWord(variables, text, caret, typed);
  };

export const inBraces =
  (variables: readonly Variable[]): Suggest =>
  (text, caret) => {
    const [, helper, typed] = IN_BRACES.exec(text.slice(Math.max(0, caret - 200), caret)) ?? [];
    const closed = !!helper || /^[^{]*}}/.test(text.slice(caret));
    return typed === undefined ? undefined : completeWord(variables, text, caret, typed, closed ? "" : "}}");
  };

function operators(field: Element | undefined): Suggestion[] {
  const ordered = !field || ["Integer", "Decimal", "Date", "DateTime"].some((type) => same(type, get(field, "Type")));
  return [
    { value: "== ", hint: gettext("is") },
    { value: "!= ", hint: gettext("is not") },
    ...(ordered
      ? [
          { value: "> ", hint: gettext("is more than") },
          { value: ">= ", hint: gettext("is at least") },
          { value: "< ", hint: gettext("is less than") },
          { value: "<= ", hint: gettext("is at most") },
        ]
      : [{ value: "CONTAINS ", hint: gettext("has in it") }]),
    { value: "IS NULL", hint: gettext("is empty") },
    { value: "IS NOT NULL", hint: gettext("is filled in") },
  ];
}

/** Leads from a variable to an operator to a value, so that a condition can be picked together. */
export const inCondition =
  (variables: readonly Variable[]): Suggest =>
  (text, caret) => {
    const before = text.slice(0, caret);
    const here = (items: Suggestion[]) => ({ from: caret, to: caret, items: caret < text.length ? [] : items });
    if (/(^|\(|\b(AND|OR|NOT) )\s*$/i.test(before) && !/\bIS NOT\s*$/i.test(before))
      return here(spelledAs(variables, "@", " "));
    const [, path, operator] = AFTER_VARIABLE.exec(before) ?? [];
    if (path === undefined) return afterAt(variables)(text, caret);
    const field = variables.find((each) => each.path === path)?.field;
    if (!operator) return here(operators(field));
    const options = names(get(field, "Options")).map((each) => (each.includes("'") ? `"${each}"` : `'${each}'`));
    return here((same(get(field, "Type"), "Boolean") ? ["true", "false"] : options).map((value) => ({ value })));
  };
