import type { Graph } from "../model/graph";

/** How a node or transition stands out. */
export interface Mark {
  readonly tone?: "good" | "warn" | "bad" | "accent" | "faded";
  /** A few characters on the corner of a node or a label. */
  readonly badge?: string;
  /** Takes the place of the line under a node's title. */
  readonly caption?: string;
  /** The tooltip, which screen readers hear too. */
  readonly note?: string;
  /** From 0 to 1. */
  readonly heat?: number;
}

export interface Marks {
  /** By key. */
  readonly nodes?: Iterable<readonly [string, Mark]>;
  /** By position in the document, from 0. */
  readonly transitions?: Iterable<readonly [number, Mark]>;
}

/** By element id, so that a mark stays with its element through later edits. */
export function attach(graph: Graph, { nodes = [], transitions = [] }: Marks): Map<number, Mark> {
  const pairs = [
    ...[...nodes].map(([key, mark]) => [graph.byKey.get(key), mark] as const),
    ...[...transitions].map(([index, mark]) => [graph.transitions[index], mark] as const),
  ];
  return new Map(pairs.flatMap(([item, mark]) => (item ? [[item.id, mark]] : [])));
}
