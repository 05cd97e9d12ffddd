/** What differs between two documents in meaning, and how that is drawn. */

import type { Mark, Marks } from "../drawing/marks";
import type { Editor, View } from "../editor/editor";
import { gettext } from "../i18n";
import { addTo, keepLayout } from "../model/edits";
import { graphOf, type Transition } from "../model/graph";
import { get, write, type Element } from "../model/xml";

export type Kind = "added" | "removed" | "changed";

interface Edge {
  readonly from: string;
  readonly to: string;
  readonly label: string;
}

export interface Change {
  readonly kind: Kind;
  readonly subject: string;
  readonly place: string;
  readonly text: string;
  readonly before: string;
  readonly after: string;
  readonly node: string | null;
  readonly edge: Edge | null;
  readonly whole: boolean;
}

export interface Diff {
  readonly changes: readonly Change[];
  readonly nodes: Readonly<Record<string, Kind>>;
  readonly edges: readonly (Edge & { kind: Kind })[];
}

export const TONES = { added: "good", removed: "bad", changed: "warn" } as const;

const SIGNS = { added: "+", removed: "−", changed: "≠" };

const kindName = (kind: Kind) =>
  ({ added: gettext("Added"), removed: gettext("Removed"), changed: gettext("Changed") })[kind];

export const edgeKey = ({ from, to, label }: Edge) => JSON.stringify([from, to, label]);
export const keyOf = ({ element }: Transition) =>
  edgeKey({ from: get(element, "From"), to: get(element, "To"), label: get(element, "Label") });

export function byPlace(changes: readonly Change[]): [Change, ...Change[]][] {
  const groups: [Change, ...Change[]][] = [];
  for (const change of changes) {
    const last = groups.at(-1);
    if (last?.[0].place === change.place && last[0].node === change.node) last.push(change);
    else groups.push([change]);
  }
  return groups;
}

/** What a reviewer must not miss among the changes of one place: access to data, and whatever may weaken a control. */
export function cautionsOf(group: readonly Change[]): string[] {
  const gone = group.some(({ whole, kind }) => whole && kind === "removed");
  function caution({ subject, kind }: Change) {
    if (subject === "sql") return gettext("SQL");
    if (subject === "binding") return gettext("Bound record");
    if (subject === "gate") return gettext("Approval rule changed");
    if (kind === "added") return "";
    if (subject === "policy") return kind === "removed" ? gettext("Policy removed") : gettext("Policy changed");
    if (subject !== "approver") return "";
    if (kind === "changed") return gettext("Approver changed");
    return gone ? gettext("Approval removed") : gettext("Approver removed");
  }
  return [...new Set(group.map(caution).filter(Boolean))];
}

export function marksOf(diff: Diff, root: Element): Marks {
  const mark = (kind: Kind): Mark => ({ tone: TONES[kind], badge: kindName(kind), note: kindName(kind) });
  const edges = new Map(diff.edges.map((edge) => [edgeKey(edge), edge.kind]));
  return {
    nodes: Object.entries(diff.nodes).map(([key, kind]) => [key, mark(kind)]),
    transitions: graphOf(root).transitions.flatMap((each) => {
      const kind = edges.get(keyOf(each));
      return kind ? [[each.index, { ...mark(kind), badge: SIGNS[kind] }] as const] : [];
    }),
  };
}

/** Shows `after` read-only in the canvas's layout, together with what it has lost of `before`. */
export function showTogether(editor: Editor, diff: Diff, before: Element, after: Element, view: View): void {
  const [old, now] = [graphOf(before), graphOf(after)];
  const removed = new Set(diff.edges.filter(({ kind }) => kind === "removed").map(edgeKey));
  const nodes = old.nodes.filter(({ key }) => diff.nodes[key] === "removed" && !now.byKey.has(key));
  const lines = old.transitions.filter((each) => removed.has(keyOf(each)));
  const withNodes = addTo(after, "Nodes", ...nodes.map((each) => each.element));
  const whole = addTo(withNodes, "Transitions", ...lines.map((each) => each.element));
  editor.openView(write(keepLayout(editor.root, whole)), view);
  editor.mark("together", marksOf(diff, editor.root));
}
