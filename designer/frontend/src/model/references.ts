/** Keeps what refers to a node or a transition pointing at it. */

import { gateNames, graphOf, named, type Node } from "./graph";
import { child, get, inChild, map, names, set, update, type Element } from "./xml";

/** The attributes that hold one node's key, and those that hold a list of keys. */
const KEYS = new Map([
  ["Node", ["Key"]],
  ["Transition", ["From", "To"]],
  ["Policy", ["Reaching"]],
]);
const KEY_LISTS = new Map([
  ["ApprovalConfig", ["DistinctFrom"]],
  ["Policy", ["Requires"]],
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

/** After an edit that may have changed transitions' names: gates and deadlines go on taking the same ones. */
export function followNames(before: Element, after: Element): Element {
  let root = after;
  for (const old of graphOf(before).nodes) {
    const node = graphOf(after).node.get(old.id);
    for (const [tag, attribute, name] of node ? mentions(old) : []) {
      const meant = node?.outgoing.filter(({ id }) => named(old, name).some((each) => each.id === id)) ?? [];
      const [first] = meant;
      if (!node || !first || named(node, name).some((each) => meant.includes(each))) continue;
      const value = attribute !== "OnBreach" && `On${first.name}` === attribute ? null : first.name;
      root = update(root, node.id, (element) => inChild(element, tag, (each) => set(each, { [attribute]: value })));
    }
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
