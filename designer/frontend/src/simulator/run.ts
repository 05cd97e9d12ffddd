/** A simulated request, as the server tells it, and how it is drawn. */

import { edgeKey, keyOf } from "../changes/diff";
import type { Mark, Marks } from "../drawing/marks";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import { get, type Element } from "../model/xml";
import { progressOf } from "../viewer/picture";

export type Values = Readonly<Record<string, unknown>>;

export interface Act {
  readonly type: string;
  readonly by?: string;
  readonly node?: string;
  readonly label?: string;
  readonly comment?: string;
  readonly data?: Values;
  readonly duration?: string;
}

export interface Script {
  readonly context?: Values;
  readonly initiator?: string;
  readonly at?: string;
  readonly people?: readonly unknown[];
  readonly results?: Values;
  readonly acts?: readonly Act[];
}

export interface Choice {
  readonly type: string;
  readonly label: string;
  readonly require_comment: boolean;
  readonly edits: readonly string[];
}

export interface Step {
  readonly node: string;
  readonly title: string;
  readonly people: readonly { user: string; name: string; role: string }[];
  readonly problems: readonly string[];
  readonly current: boolean;
  readonly due_at: string | null;
}

export interface OpenStep extends Step {
  readonly actors: readonly { user: string; name: string; choices: readonly Choice[] }[];
  readonly guards: readonly { expression: string; result: boolean }[];
  readonly needs_result: boolean;
}

export interface Run {
  /** Null when the start was refused. */
  readonly status: string | null;
  readonly flow_status: string;
  readonly at: string;
  readonly now: string;
  readonly context: Values;
  readonly path: readonly string[];
  readonly edges: readonly { from: string; to: string; label: string }[];
  readonly guards: readonly { position: number; node: string; expression: string; result: boolean }[];
  readonly events: readonly Happening[];
  readonly open: readonly OpenStep[];
  readonly route: {
    steps: readonly Step[];
    stops: readonly { node: string; message: string }[];
    end: { node: string; title: string } | null;
  } | null;
  readonly acts: readonly Act[];
  readonly refusal: { detail: string; errors?: Readonly<Record<string, string>> } | null;
  readonly scenario: string | null;
}

export interface Happening {
  readonly type: string;
  readonly node: string;
  readonly actor: string | null;
  readonly to?: string;
  readonly label?: string;
  readonly decision?: string;
  readonly error?: string;
}

export const peopleAt = ({ people }: Step) =>
  people
    .map(({ name, user, role }) => name || user || (role ? gettext("role %(role)s", { role }) : gettext("nobody")))
    .join(", ");

export const answerOf = (result: boolean) => (result ? gettext("Yes") : gettext("No"));

export function marksOf(run: Run, root: Element): Marks {
  const graph = graphOf(root);
  const nodes = new Map<string, Mark>(graph.nodes.map(({ key }) => [key, progressOf("")]));
  const withPeople = (step: Step, mark: Mark) => ({ ...mark, caption: peopleAt(step) || undefined });
  const ahead = { badge: gettext("Later"), note: gettext("Follows if everybody approves") };
  for (const key of [...run.edges.map((edge) => edge.from), ...run.path]) nodes.set(key, progressOf("Completed"));
  for (const step of run.route?.steps ?? []) nodes.set(step.node, withPeople(step, ahead));
  if (run.route?.end && run.open.length) nodes.set(run.route.end.node, ahead);
  for (const step of run.open) nodes.set(step.node, withPeople(step, progressOf("Active")));
  for (const { type, node } of run.events) {
    if (type === "failed") nodes.set(node, progressOf("Failed"));
    if (type === "gate_skipped" && nodes.get(node)?.tone === "good") nodes.set(node, progressOf("Skipped"));
  }

  const taken = new Set(run.edges.map(edgeKey));
  const guards = [...run.guards, ...run.open.flatMap(({ node, guards }) => guards.map((each) => ({ ...each, node })))];
  const results = new Map(guards.map(({ node, expression, result }) => [JSON.stringify([node, expression]), result]));
  const transitions = graph.transitions.map((each): [number, Mark] => {
    const result = results.get(JSON.stringify([get(each.element, "From"), get(each.element, "Expression")]));
    const badge = result === undefined ? undefined : answerOf(result);
    return [each.index, { tone: taken.has(keyOf(each)) ? "good" : "faded", badge, note: badge }];
  });
  return { nodes, transitions };
}
