/** One row of the pane: a caption, and the editor that the row's kind or picker calls for. */

import { createContext, useContext, useId, type ReactNode } from "react";
import { actionName } from "../drawing/captions";
import { useDesigner, useEditable, useRoot, type Designer } from "../editor/context";
import type { RowSpec } from "../editor/server";
import { gettext } from "../i18n";
import { graphOf, same, type Node } from "../model/graph";
import { child, get, textOf, type Element } from "../model/xml";
import { Combo, oneOf, type ComboProps, type Suggestion } from "../ui/Combo";
import { Duration, Flag, Person, Select, Tokens, type InputProps } from "./inputs";
import { afterAt, fieldsOf, inBraces, inCondition, spelledAs, variablesOf } from "./variables";

/** The node whose properties are shown. */
export const NodeContext = createContext<Node | undefined>(undefined);

const plain = (values: Iterable<string>): Suggestion[] =>
  [...new Set(values)].filter(Boolean).map((value) => ({ value }));
const titled = (nodes: readonly Node[]) => nodes.map(({ key, title }) => ({ value: key, caption: title, hint: title }));

function recipients(roles: readonly Suggestion[]): Suggestion[] {
  return [
    { value: "Initiator", hint: gettext("the requester") },
    { value: "Manager", hint: gettext("the requester’s manager") },
    { value: "Assignee", hint: gettext("whoever has the step") },
    { value: "AssigneeManager", hint: gettext("their manager") },
    ...roles,
  ];
}

interface Surroundings extends Designer {
  root: Element;
  node: Node | undefined;
  element: Element | undefined;
}

function editorFor(
  spec: RowSpec,
  input: InputProps,
  { root, node, element, language, pickers, notify }: Surroundings,
): ReactNode {
  const { write, ...box } = input;
  const graph = graphOf(root);
  const text = (more: Partial<ComboProps> = {}) => (
    <Combo {...box} onChange={(typed) => write(typed, true)} {...more} />
  );
  const pick = (values: Iterable<string>) => text({ suggest: oneOf(plain(values)) });
  const variables = () => variablesOf(root, language.built_ins);
  const fieldsOfType = (...types: string[]) =>
    spelledAs(
      variables().filter(({ field }) => types.some((type) => same(type, get(field, "Type")))),
      "@",
    );
  const roles = plain(pickers.roles.map((role) => `Role:${role}`));

  if (element?.tag === "Node" && spec.name === "Key") {
    const rename = (typed: string) => {
      const [key, holder] = [typed.trim(), graph.byKey.get(typed.trim())];
      if (!key || /[,;]/.test(key)) notify(gettext("A key cannot be empty, or hold a comma or semicolon."), "bad");
      else if (holder && holder.id !== element.id)
        notify(gettext("Another node has the key “%(key)s”.", { key }), "bad");
      else write(key);
    };
    return <Combo {...box} code onCommit={rename} />;
  }
  switch (spec.picker === "rule" ? get(element, "Type").toLowerCase() : spec.picker) {
    case "role":
      return pick(pickers.roles);
    case "user":
      return <Person {...input} />;
    case "fieldvalue":
      return text({ suggest: oneOf(fieldsOfType("User", "Text", "Email", "Json")), placeholder: "@field" });
    case "manager": {
      const levels = [{ value: "2", hint: gettext("the manager’s manager") }, ...fieldsOfType("User")];
      return text({ suggest: oneOf(levels), placeholder: gettext("The requester’s own") });
    }
    case "starters":
      return <Tokens {...input} options={[{ value: "Everyone" }, ...roles]} />;
    case "action":
      return (
        <Select
          {...input}
          empty={false}
          options={language.actions.map(({ name }) => ({ value: name, caption: actionName(name) }))}
        />
      );
    case "calendar":
      return pick(pickers.calendars);
    case "connection":
      return pick(pickers.connections);
    case "method":
      return pick(["GET", "POST", "PUT", "PATCH", "DELETE"]);
    case "table":
      return pick(pickers.tables.map((table) => table.name));
    case "column": {
      const name = textOf(child(child(node?.element, "Payload"), "Table"));
      return pick(pickers.tables.find((table) => same(table.name, name))?.columns ?? []);
    }
    case "status":
      return pick(graph.transitions.map((each) => get(each.element, spec.name)));
    case "node":
      return <Select {...input} exact empty={spec.required ? false : undefined} options={titled(graph.nodes)} />;
    case "approvals":
      return (
        <Tokens
          {...input}
          options={titled(graph.nodes.filter((each) => each.type === "Approval" && each.id !== node?.id))}
        />
      );
    case "fields":
      return (
        <Tokens
          {...input}
          options={fieldsOf(root).map((each) => ({ value: get(each, "Name"), hint: get(each, "Label") }))}
        />
      );
    case "transition":
      return <Select {...input} options={(node?.outgoing ?? []).map(({ name }) => ({ value: name, caption: name }))} />;
  }
  switch (spec.kind) {
    case "boolean":
      return <Flag {...input} />;
    case "choice":
      return <Select {...input} options={spec.choices ?? []} empty={spec.required ? false : undefined} />;
    case "duration":
      return <Duration {...input} caption={spec.caption} />;
    case "integer":
      return text({ numeric: true });
    case "expression":
      return text({ lines: "wrap", code: true, suggest: inCondition(variables()) });
    case "path":
    case "value":
      return text({ code: true, suggest: oneOf(spelledAs(variables(), "@")) });
    case "recipients":
      return <Tokens {...input} withPeople options={[...recipients(roles), ...fieldsOfType("User", "Email")]} />;
    case "template": {
      const suggest = inBraces(variables());
      return text({ lines: isLong(spec) ? "many" : "wrap", suggest, placeholder: gettext("Type {{ for a value") });
    }
    case "sql":
      return text({ lines: "many", code: true, suggest: afterAt(variables()) });
    case "cron":
      return text({ code: true, placeholder: "0 9 * * 1" });
    default:
      return text(
        ["Description", "Help", "Message", "Options", "Context", "Path", "Data"].includes(spec.name)
          ? { lines: "wrap" }
          : {},
      );
  }
}

const isLong = ({ kind, name }: RowSpec) =>
  kind === "sql" || (kind === "template" && /Body$|^Message$|^Payload$/.test(name));

interface RowProps {
  spec: RowSpec;
  value: string;
  change: (root: Element, value: string) => Element;
  /** The element that the value belongs to. */
  element?: Element;
  /** The caption stands above the editor. */
  wide?: boolean;
  locked?: boolean;
}

export function Row({ spec, value, change, element, wide = isLong(spec), locked }: RowProps) {
  const [designer, root, node, id] = [useDesigner(), useRoot(), useContext(NodeContext), useId()];
  const disabled = !useEditable() || !!locked;
  const write = (next: string, typing?: boolean) => {
    const name = gettext("Change %(name)s", { name: spec.caption });
    designer.editor.edit(name, (from) => change(from, next), typing ? id : undefined);
  };
  return (
    <div className="sd-row" data-wide={wide} data-name={spec.name} data-caption={spec.caption} data-help={spec.help}>
      <label htmlFor={id} data-lacking={spec.required && !value}>
        {spec.caption}
      </label>
      {editorFor(spec, { id, value, disabled, write }, { ...designer, root, node, element })}
    </div>
  );
}

export function Category({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="sd-category" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}
