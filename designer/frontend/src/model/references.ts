/** Keeps what refers to a node or a transition pointing at it. */

import { gateNames, graphOf, isManual, named, type Node } from "./graph";
import { child, children, get, inChild, map, names, set, update, within, type Element } from "./xml";

/** The attributes that hold one node's key, and those that hold a list of keys. */
const KEYS = new Map([
  ["Node", ["Key"]],
  ["Transition", ["From", "To"]],
  ["Policy", ["Reaching"]],
  ["Result", ["Node"]],
  ["Act", ["Node"]],
]);
const KEY_LISTS = new Map([
  ["ApprovalConfig", ["DistinctFrom"]],
  ["Policy", ["Requires"]],
  ["Scenario", ["Path", "Open"]],
]);

/** Rewrites each mention of a node. A key for which `change` gives null is dropped from lists. */
export function mapKeys(root: Element, change: (key: string) => string | null): Element {
  return map(root, (element) => {
    const values: Record<string, string | null> = {};
    for (const name of KEYS.get(element.tag) ?? []) {
      const [key, changed] = [get(element, name), change(get(element, name))];
      if (key && changed !== null && changed !== key) values[name] = changed;
    }
    for (const name of KEY_LISTS.get(element.tag) ?? []) {
      const keys = names(get(element, name));
      if (keys.some((key) => change(key) !== key))
        values[name] = keys.flatMap((key) => change(key) ?? []).join(", ") || null;
    }
    return set(element, values);
  });
}

function mentions(node: Node): [tag: string, attribute: string, name: string][] {
  const { approve, reject } = gateNames(node);
  const all: ReturnType<typeof mentions> = [
    ["ApprovalConfig", "OnApprove", approve],
    ["ApprovalConfig", "OnReject", reject],
    ["Sla", "OnBreach", get(child(node.element, "Sla"), "OnBreach")],
  ];
  return all.filter(([tag, , name]) => name && child(node.element, tag));
}

/** The name by which a node's transitions must now be called, if the old one no longer leads to them. */
function nameNow(old: Node, after: Element, name: string): string | undefined {
  const node = graphOf(after).node.get(old.id);
  const meant = node?.outgoing.filter(({ id }) => named(old, name).some((each) => each.id === id)) ?? [];
  return node && !named(node, name).some((each) => meant.includes(each)) ? meant[0]?.name : undefined;
}

/** After an edit that may have changed transitions' names: gates, deadlines and scenarios go on taking the same ones. */
export function followNames(before: Element, after: Element): Element {
  const { nodes } = graphOf(before);
  let root = after;
  for (const old of nodes) {
    for (const [tag, attribute, name] of mentions(old)) {
      const now = nameNow(old, after, name);
      if (now === undefined) continue;
      const value = attribute !== "OnBreach" && `On${now}` === attribute ? null : now;
      root = update(root, old.id, (element) => inChild(element, tag, (each) => set(each, { [attribute]: value })));
    }
  }
  for (const act of within(before, "Scenarios", "Scenario").flatMap((each) => children(each, "Act"))) {
    const [key, label] = [get(act, "Node"), get(act, "Label")];
    const [only, other] = nodes.filter(
      (node) => (key ? node.key === key : isManual(node)) && named(node, label).length,
    );
    const now = only && !other ? nameNow(only, after, label) : undefined;
    if (now !== undefined) root = update(root, act.id, (element) => set(element, { Label: now }));
  }
  return root;
}

export function renameNode(root: Element, id: number, key: string): Element {
  const { node, byKey } = graphOf(root);
  const old = node.get(id);
  // Of two nodes with one key, the mentions belong to the first.
  if (!old?.key || byKey.get(old.key) !== old) return update(root, id, (element) => set(element, { Key: key }));
  const twins = graphOf(root).nodes.filter((each) => each.key === old.key && each !== old);
  const renamed = mapKeys(root, (each) => (each === old.key ? key : each));
  return followNames(
    root,
    twins.reduce((all, twin) => update(all, twin.id, (each) => set(each, { Key: old.key })), renamed),
  );
}

/** A key or field name made from what people call it. */
export function identifier(label: string): string {
  const words = label.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words
    .join("_")
    .slice(0, 40)
    .replace(/^(?=\d)/, "_");
}

export function unique(wanted: string, taken: Iterable<string>, separator = "_"): string {
  const used = new Set([...taken].map((each) => each.toLowerCase()));
  let name = wanted;
  for (let number = 2; used.has(name.toLowerCase()); number++) name = `${wanted}${separator}${number}`;
  return name;
}

/** Whether a name looks as `identifier` and `unique` would have made it. */
export const madeFrom = (name: string, label: string) => [name, name.replace(/_\d+$/, "")].includes(identifier(label));
