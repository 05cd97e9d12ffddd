/** Combines two people's edits of one version, where they changed different things. */

import { append, children, get, isElement, map, set, write, type Element } from "./xml";

class Clash extends Error {}

/** Where both moved something, mine stands: that changes no meaning. */
const LAYOUT = new Set(["X", "Y", "Width", "Height", "LabelX", "LabelY", "FromSide", "ToSide"]);

const IDENTITY = new Map([
  ["Node", ["Key"]],
  ["Transition", ["From", "To", "Label"]],
  ["Field", ["Name"]],
  ["Policy", ["Name"]],
  ["Scenario", ["Name"]],
]);
const SECTIONS = new Set(["Fields", "Nodes", "Transitions", "Policies", "Scenarios"]);
/** Anything else, such as a gate with its approvers, is one person's work as a whole. */
const OPENED = new Set(["Workflow", "Node", "Transition", ...SECTIONS]);

const text = (element: Element) => write(element).replace(/>\s+</g, "><");
export const withoutLayout = (element: Element) =>
  text(map(element, (each) => set(each, Object.fromEntries([...LAYOUT].map((name) => [name, null])))));
const prose = (element: Element) =>
  [element.before, ...element.content.map((each) => (isElement(each) ? "" : each.raw)), element.after]
    .map((each) => each?.trim())
    .join("");

function byIdentity(parent: Element): Map<string, Element> {
  const found = new Map<string, Element>();
  for (const each of children(parent)) {
    const names = IDENTITY.get(each.tag) ?? [];
    let identity = JSON.stringify([each.tag, ...names.map((name) => get(each, name))]);
    while (found.has(identity)) identity += "+";
    found.set(identity, each);
  }
  return found;
}

function combine(
  base: Element | undefined,
  mine: Element | undefined,
  theirs: Element | undefined,
): Element | undefined {
  if (!base && (!mine || !theirs)) return mine ?? theirs;
  if (!mine || !theirs) {
    const left = mine ?? theirs;
    if (left && base && withoutLayout(left) !== withoutLayout(base)) throw new Clash();
    return undefined;
  }
  if (text(mine) === text(theirs) || (base && text(base) === text(theirs))) return mine;
  if (base && text(base) === text(mine)) return theirs;
  if (!base || !OPENED.has(mine.tag) || ![prose(base), prose(mine)].includes(prose(theirs))) throw new Clash();

  let made = mine;
  for (const name of new Set([...base.attributes, ...theirs.attributes].map((each) => each.name))) {
    const [old, own, other] = [get(base, name), get(mine, name), get(theirs, name)];
    if (other === old || other === own) continue;
    if (own === old) made = set(made, { [name]: other || null });
    else if (!LAYOUT.has(name)) throw new Clash();
  }
  const [olds, owns, others] = [byIdentity(base), byIdentity(mine), byIdentity(theirs)];
  // Order can decide a route. The result keeps mine, with what they added at the end, so theirs must fit that.
  const expected = [...olds.keys(), ...[...others.keys()].filter((key) => !olds.has(key))].filter((key) =>
    others.has(key),
  );
  if (SECTIONS.has(mine.tag) && expected.join() !== [...others.keys()].join()) throw new Clash();
  for (const identity of new Set([...owns.keys(), ...others.keys()])) {
    const own = owns.get(identity);
    const result = combine(olds.get(identity), own, others.get(identity));
    if (own) {
      const content = made.content.flatMap((each) =>
        each !== own ? [each] : result ? [{ ...result, added: own.added }] : [],
      );
      made = { ...made, content };
    } else if (result) made = append(made, result);
  }
  return made;
}

/** Undefined when both changed the same thing. */
export function merge(base: Element, mine: Element, theirs: Element): Element | undefined {
  try {
    return combine(base, mine, theirs);
  } catch (error) {
    if (error instanceof Clash) return undefined;
    throw error;
  }
}
