/** The nodes and transitions of a document, as far as they can be made out. */

import { child, get, within, type Element } from "./xml";

export const NODE_TYPES = [
  "Start",
  "Approval",
  "Standard",
  "Decision",
  "Action",
  "Delay",
  "Fork",
  "Join",
  "End",
] as const;
export type NodeType = (typeof NODE_TYPES)[number];

export interface Node {
  readonly id: number;
  readonly element: Element;
  readonly key: string;
  /** Undefined when it is missing or misspelt. */
  readonly type: NodeType | undefined;
  readonly title: string;
  readonly outgoing: Transition[];
  readonly incoming: Transition[];
}

export interface Transition {
  readonly id: number;
  readonly element: Element;
  /** Its position in the document, by which the server refers to it. */
  readonly index: number;
  /** What a caller names it by. */
  readonly name: string;
  readonly from: Node | undefined;
  readonly to: Node | undefined;
}

export interface Graph {
  readonly nodes: readonly Node[];
  readonly transitions: readonly Transition[];
  readonly byKey: ReadonlyMap<string, Node>;
  readonly node: ReadonlyMap<number, Node>;
  readonly transition: ReadonlyMap<number, Transition>;
}

export const same = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
export const spelled = <T extends string>(text: string, choices: readonly T[]) =>
  choices.find((each) => same(each, text));
export const isManual = (node?: Node) => node?.type === "Approval" || node?.type === "Standard";

const graphs = new WeakMap<Element, Graph>();

export function graphOf(root: Element): Graph {
  const known = graphs.get(root);
  if (known) return known;
  const nodes = within(root, "Nodes", "Node").map((element): Node => {
    const [key, type] = [get(element, "Key"), spelled(get(element, "Type"), NODE_TYPES)];
    return { id: element.id, element, key, type, title: get(element, "Label") || key, outgoing: [], incoming: [] };
  });
  const byKey = new Map(nodes.toReversed().map((node) => [node.key, node]));
  const transitions = within(root, "Transitions", "Transition").map((element, index) => {
    const [from, to] = [byKey.get(get(element, "From")), byKey.get(get(element, "To"))];
    const made = { id: element.id, element, index, name: get(element, "Label") || get(element, "To"), from, to };
    from?.outgoing.push(made);
    to?.incoming.push(made);
    return made;
  });
  const byId = <T extends { id: number }>(items: T[]) => new Map(items.map((item) => [item.id, item]));
  const graph = { nodes, transitions, byKey, node: byId(nodes), transition: byId(transitions) };
  graphs.set(root, graph);
  return graph;
}

/** The transitions that OnApprove, OnReject or OnBreach means: by name, else by target. */
export function named(node: Node, name: string): Transition[] {
  const found = node.outgoing.filter((each) => same(each.name, name));
  return found.length ? found : node.outgoing.filter((each) => same(get(each.element, "To"), name));
}

export function gateNames(node: Node): { approve: string; reject: string } {
  const gate = child(node.element, "ApprovalConfig");
  return { approve: get(gate, "OnApprove") || "Approve", reject: get(gate, "OnReject") || "Reject" };
}

/** Which verdict of its gate takes a transition, if either does. */
export function verdictOf(transition: Transition): "approve" | "reject" | undefined {
  const node = transition.from;
  if (node?.type !== "Approval") return undefined;
  return (["approve", "reject"] as const).find((verdict) => named(node, gateNames(node)[verdict]).includes(transition));
}
