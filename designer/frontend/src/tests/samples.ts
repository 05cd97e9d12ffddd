import { readFileSync } from "node:fs";
import { graphOf } from "../model/graph";
import { parse } from "../model/parse";
import type { Element } from "../model/xml";

export const EXAMPLES = ["purchase", "onboarding", "declaration"];
export const exampleText = (name: string) =>
  readFileSync(new URL(`../../../../examples/${name}.xml`, import.meta.url), "utf8");
export const purchase = () => parse(exampleText("purchase"));

export function must<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("Not found.");
  return value;
}

export const node = (root: Element, key: string) => must(graphOf(root).byKey.get(key));
export const way = (root: Element, key: string, name: string) =>
  must(node(root, key).outgoing.find((each) => each.name === name));

/** A seeded source of choices. */
export function dice(seed: number) {
  let state = seed * 7919 + 1;
  const below = (most: number) => (state = (state * 48271) % 2147483647) % most;
  const pick = <T>(items: readonly T[]) => must(items[below(items.length)]);
  const times = <T>(most: number, make: (at: number) => T) =>
    Array.from({ length: below(most + 1) }, (_, at) => make(at));
  return { below, pick, times };
}
