/** What nodes and lines say on the canvas. */

import { gettext, ngettext } from "../i18n";
import { same, verdictOf, type Node, type NodeType, type Transition } from "../model/graph";
import { child, children, get, names, textOf, type Element } from "../model/xml";
import type { Size } from "./geometry";
import type { IconName } from "./Icon";

export function typeName(type: NodeType): string {
  return {
    Start: gettext("Start"),
    Approval: gettext("Approval"),
    Standard: gettext("Task"),
    Decision: gettext("Decision"),
    Action: gettext("Action"),
    Delay: gettext("Delay"),
    Fork: gettext("Fork"),
    Join: gettext("Join"),
    End: gettext("End"),
  }[type];
}

/** "SendEmail" as "Send email". */
export const inWords = (name: string) =>
  name.replace(/(?<=\p{Ll})\p{Lu}/gu, (letter) => ` ${letter.toLowerCase()}`).replace(/\bsql\b/, "SQL");

/** A host's own action type is called by its name. */
export function actionName(action: string): string {
  const own = new Map([
    ["sendemail", gettext("Send email")],
    ["appnotification", gettext("App notification")],
    ["webhook", gettext("Webhook")],
    ["executesql", gettext("Execute SQL")],
    ["lookup", gettext("Lookup")],
    ["setvariables", gettext("Set variables")],
  ]);
  return own.get(action.toLowerCase()) ?? inWords(action);
}

/** Of a request. */
export function statusName(status: string | null | undefined): string | undefined {
  return {
    Active: gettext("Active"),
    Completed: gettext("Completed"),
    Cancelled: gettext("Cancelled"),
    Failed: gettext("Failed"),
  }[status ?? ""];
}

const ACTION_ICONS = new Map<string, IconName>([
  ["sendemail", "mail"],
  ["appnotification", "bell"],
  ["webhook", "globe"],
  ["executesql", "database"],
  ["lookup", "table"],
  ["setvariables", "braces"],
]);

export function iconOf(type: NodeType | undefined, action = ""): IconName {
  return (type === "Action" ? ACTION_ICONS.get(action.toLowerCase()) : undefined) ?? type ?? "warning";
}

export const UNITS = {
  minutes: { pattern: "PT#M", say: (count: number) => ngettext("%(count)s minute", "%(count)s minutes", count) },
  hours: { pattern: "PT#H", say: (count: number) => ngettext("%(count)s hour", "%(count)s hours", count) },
  days: { pattern: "P#D", say: (count: number) => ngettext("%(count)s day", "%(count)s days", count) },
  weeks: { pattern: "P#W", say: (count: number) => ngettext("%(count)s week", "%(count)s weeks", count) },
};
export type Unit = keyof typeof UNITS;

/** An ISO 8601 duration of one unit. */
export function simpleDuration(iso: string): { count: number; unit: Unit } | undefined {
  const [, sign = "", before, digits = "", after] = /^(-?)(PT?)(\d{1,9})([A-Z])$/.exec(iso.toUpperCase()) ?? [];
  const unit = (Object.keys(UNITS) as Unit[]).find((each) => UNITS[each].pattern === [before, after].join("#"));
  return unit && { count: Number(sign + digits), unit };
}

export function sayDuration(iso: string): string {
  const simple = simpleDuration(iso);
  return simple ? UNITS[simple.unit].say(simple.count) : iso;
}

/** Whom an Approver or Assignment finds. */
export function who(rule: Element): string {
  const [type, value] = [get(rule, "Type"), get(rule, "Value")];
  if (same(type, "Initiator")) return gettext("The requester");
  if (same(type, "Manager")) {
    if (get(rule, "UpTo")) return gettext("Managers, up to %(amount)s", { amount: get(rule, "UpTo") });
    if (value.startsWith("@")) return gettext("Manager of %(person)s", { person: value });
    return Number(value) > 1
      ? gettext("Manager, %(levels)s levels up", { levels: value })
      : gettext("Requester’s manager");
  }
  return (value || "?") + (Number(get(rule, "Count")) > 1 ? ` ×${get(rule, "Count")}` : "");
}

function approvers(gate: Element | undefined): string {
  const rules = children(gate, "Approver").sort((a, b) => Number(get(a, "Order")) - Number(get(b, "Order")));
  const list = rules.map((rule, at) => {
    const separator = get(rule, "Order") === get(rules[at - 1], "Order") ? ", " : " → ";
    return (at ? separator : "") + who(rule);
  });
  const values = { people: list.join(""), count: get(gate, "Required") };
  if (same(get(gate, "Type"), "Quorum")) return gettext("%(count)s of %(people)s", values);
  if (same(get(gate, "Type"), "Any") && rules.length > 1) return gettext("Any of %(people)s", values);
  return values.people || gettext("No approvers yet");
}

/** The line under a node's title. */
export function summaryOf({ type, element }: Node): string {
  switch (type) {
    case "Start": {
      const triggers = children(element, "Trigger").map((each) => get(each, "Event") || get(each, "Cron"));
      const starters = names(get(element, "StartableBy")).map((each) =>
        same(each, "Everyone") ? gettext("Everyone") : each.replace(/^role:/i, ""),
      );
      return [...starters, ...triggers].join(", ") || gettext("By permission");
    }
    case "Approval":
      return approvers(child(element, "ApprovalConfig"));
    case "Standard": {
      const rule = child(element, "Assignment");
      return rule ? who(rule) : gettext("Same person as before");
    }
    case "Action": {
      const payload = child(element, "Payload");
      const object = textOf(child(payload, "To") ?? child(payload, "Table"));
      return [actionName(get(element, "ActionType")), object].filter(Boolean).join(" · ");
    }
    case "Delay":
      if (!get(element, "Until")) return sayDuration(get(element, "Duration"));
      return `${get(element, "Until")} ${sayDuration(get(element, "Offset")).replace(/^(?=\d)/, "+")}`;
    default:
      return "";
  }
}

export interface Caption {
  readonly text: string;
  readonly guard: string;
  readonly verdict: "approve" | "reject" | undefined;
  readonly size: Size;
}

export function captionOf(transition: Transition): Caption | undefined {
  const { element, from } = transition;
  const guard = get(element, "Expression");
  const fallback = from?.type === "Decision" && !guard && from.outgoing.some((each) => get(each.element, "Expression"));
  const text = get(element, "Label") || (fallback ? gettext("otherwise") : "");
  if (!text && !guard) return undefined;
  // Estimated, so that lines come out the same in every browser and need no measuring.
  const width = Math.min(204, Math.ceil(Math.max(text.length, guard.length) * 6.8) + 18);
  return { text, guard, verdict: verdictOf(transition), size: { width, height: text && guard ? 36 : 22 } };
}
