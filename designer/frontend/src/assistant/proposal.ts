/** A proposal, and how it fits the canvas as that is now. */

import type { Diff } from "../changes/diff";
import { gettext } from "../i18n";
import { keepLayout } from "../model/edits";
import { graphOf } from "../model/graph";
import { merge, withoutLayout } from "../model/merge";
import { children, get, within, type Element } from "../model/xml";

export interface Proposal {
  readonly xml: string;
  /** Not the canvas when that has errors. */
  readonly compared_with: "canvas" | "live" | "nothing";
  readonly diff: Diff;
  readonly warnings: readonly string[];
}

export interface Fit {
  /** "same": the canvas means what it did. "merges": it has edits that can be kept. "clashes": they would be lost. */
  readonly state: "same" | "merges" | "clashes";
  readonly root: Element;
}

export function fit(asked: Element, canvas: Element, proposed: Element): Fit {
  if (withoutLayout(asked) === withoutLayout(canvas)) return { state: "same", root: proposed };
  const both = merge(asked, canvas, keepLayout(asked, proposed));
  return { state: both ? "merges" : "clashes", root: both ?? proposed };
}

/** The same whatever the spacing, the quotes and the order of attributes. */
const contents = (element: Element): string =>
  [
    element.tag,
    ...element.attributes.map(({ name, value }) => `${name}=${value}`).sort(),
    ...children(element).map(contents),
  ].join("\0");

/** Checks that the proposal drops and its diff does not list: scenarios, and anything on a canvas with errors. */
export function losses(asked: Element, proposed: Element, { compared_with }: Proposal): string[] {
  function differing(section: string, tag: string) {
    const kept = new Set(within(proposed, section, tag).map(contents));
    return within(asked, section, tag).flatMap((each) =>
      kept.has(contents(each)) ? [] : [{ name: get(each, "Name") }],
    );
  }
  const lost = differing("Scenarios", "Scenario").map((each) =>
    gettext("The scenario “%(name)s” is changed or removed.", each),
  );
  if (compared_with === "canvas") return lost;
  const gone = graphOf(asked).nodes.filter(
    ({ key, type }) => type === "Approval" && graphOf(proposed).byKey.get(key)?.type !== "Approval",
  );
  return [
    ...gone.map(({ title }) => gettext("The approval “%(name)s” is removed.", { name: title })),
    ...differing("Policies", "Policy").map((each) => gettext("The policy “%(name)s” is changed or removed.", each)),
    ...lost,
  ];
}
