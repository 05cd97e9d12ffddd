/** Where in the document a row writes, and what else changes with it. */

import type { ElementSpec, Language, RowSpec } from "../editor/server";
import { contentsFor, editTransition, pinned } from "../model/edits";
import { graphOf, same, spelled, NODE_TYPES } from "../model/graph";
import { identifier, madeFrom, renameNode, unique } from "../model/references";
import { append, child, children, get, inChild, isSpace, map, set, setText, update, write } from "../model/xml";
import type { Element } from "../model/xml";

export interface Place {
  readonly tag: string;
  /** Undefined until something is written to it. */
  readonly element: Element | undefined;
  /** Null removes it. */
  readonly change: (root: Element, change: (element: Element) => Element | null) => Element;
}

export const placeOf = (element: Element): Place => ({
  tag: element.tag,
  element,
  change: (root, change) => update(root, element.id, change),
});

const isEmpty = (element: Element) => !element.attributes.length && element.content.every(isSpace);

/** A child that is made when first written to, and removed when it has become empty. */
export const placeIn = (parent: Place, tag: string): Place => ({
  tag,
  element: child(parent.element, tag),
  change: (root, change) =>
    parent.change(root, (outer) => {
      let dropped = 0;
      const made = inChild(outer, tag, (inner) => {
        const changed = change(inner);
        if (!changed || isEmpty(changed)) dropped = inner.id;
        return changed ?? inner;
      });
      return dropped ? update(made, dropped, () => null) : made;
    }),
});

export const typeOf = (element: Element | undefined, spec: ElementSpec) => get(element, "Type") || spec.default_type;
export const takes = ({ types = [] }: Pick<RowSpec, "types">, type: string) => !types.length || !!spelled(type, types);
export const actionOf = (element: Element | undefined, language: Language) =>
  language.actions.find((each) => same(each.name, get(element, "ActionType")));

const without = (parent: Element, gone: readonly Element[]) =>
  map(parent, (each) => (gone.some(({ id }) => id === each.id) ? null : each));

/** Drops what the new type does not take, and adds what it cannot do without. */
function retype(element: Element, type: string, spec: ElementSpec): Element {
  const rows = spec.categories.flatMap((each) => each.rows).filter((row) => !takes(row, type) || row.picker === "rule");
  const unfit = spec.children.filter((each) => !takes(each, type)).flatMap((each) => children(element, each.tag));
  const made = set(without(element, unfit), {
    ...Object.fromEntries(rows.map((row) => [row.name, null])),
    Type: type || null,
  });
  const nodeType = element.tag === "Node" ? spelled(type, NODE_TYPES) : undefined;
  if (!nodeType) return made;
  const contents = contentsFor(nodeType);
  return append(set(made, contents.values), ...contents.children.filter((each) => !child(made, each.tag)));
}

function changeAction(element: Element, name: string, language: Language): Element {
  const made = set(element, { ActionType: name || null });
  const [old, action, payload] = [actionOf(element, language), actionOf(made, language), child(made, "Payload")];
  if (!action?.parts || !payload) return made;
  const kept = without(
    payload,
    children(payload).filter((each) => !action.parts?.some((part) => part.name === each.tag)),
  );
  const fitted = old?.text.kind === action.text.kind ? kept : setText(kept, "");
  return set(
    update(made, payload.id, () => fitted),
    action.has_result ? {} : { SaveAs: null },
  );
}

/** Until it is first saved, when others may come to rely on it, a node's key follows its label. */
function relabelNode(root: Element, id: number, label: string, saved: Element): Element {
  const node = graphOf(root).node.get(id);
  const made = update(root, id, (element) => set(element, { Label: label || null }));
  if (!node || graphOf(saved).byKey.has(node.key) || !madeFrom(node.key, node.title) || !identifier(label)) return made;
  const others = graphOf(root).nodes.filter((each) => each !== node);
  return renameNode(
    made,
    id,
    unique(
      identifier(label),
      others.map((each) => each.key),
    ),
  );
}

export const NEW_FIELD = "field";

export function fieldNames(root: Element, except?: number): string[] {
  const all = (parent: Element): Element[] => children(parent, "Field").flatMap((each) => [each, ...all(each)]);
  return children(root, "Fields")
    .flatMap(all)
    .flatMap((each) => (each.id === except ? [] : [get(each, "Name")]));
}

/** So does a field's name, as long as nothing mentions it. */
function relabelField(root: Element, field: Element, label: string, saved: Element): Element {
  const name = get(field, "Name");
  const mention = () =>
    new RegExp(String.raw`(@|\{\{[^}]*?|(Edits|Fields)="[^"]*?)(?<![\p{L}\p{N}_])${name}(?![\p{L}\p{N}_])`, "u");
  const free =
    [get(field, "Label"), NEW_FIELD].some((each) => madeFrom(name, each)) && !fieldNames(saved).includes(name);
  const follows = free && identifier(label) && !mention().test(write(root));
  return set(field, {
    Label: label || null,
    Name: follows ? unique(identifier(label), fieldNames(root, field.id)) : name,
  });
}

export function setAttribute(
  root: Element,
  place: Place,
  name: string,
  text: string,
  language: Language,
  saved: Element,
): Element {
  const value = text.trim();
  const [{ tag, element }, spec] = [place, language.elements[place.tag]];
  if (element && tag === "Transition") return editTransition(root, element.id, { [name]: value || null });
  if (element && tag === "Node" && name === "Key") return renameNode(root, element.id, value);
  if (element && tag === "Node" && name === "Label") return relabelNode(root, element.id, value, saved);
  return place.change(tag === "Node" && name === "Type" ? pinned(root) : root, (each) => {
    if (tag === "Field" && name === "Label") return relabelField(root, each, value, saved);
    if (spec && name === "Type") return retype(each, value, spec);
    return name === "ActionType" ? changeAction(each, value, language) : set(each, { [name]: value || null });
  });
}
