/**
 * An immutable XML tree that remembers how it was written, which the browser's DOM does not.
 * What an edit leaves alone is written back character for character.
 */

export interface Attribute {
  readonly name: string;
  readonly value: string;
  /** As written, with the space before it. */
  readonly raw: string;
}

/** Text or CDATA; or, with a null text, a comment or processing instruction. */
export interface Markup {
  readonly raw: string;
  readonly text: string | null;
}

export interface Element {
  /** The same through every edit. */
  readonly id: number;
  readonly tag: string;
  readonly attributes: readonly Attribute[];
  readonly content: readonly Content[];
  /** The space at the end of the opening tag, and the closing tag, as written. */
  readonly gap?: string;
  readonly close?: string;
  /** Added by an edit, so it is given a line of its own. */
  readonly added?: boolean;
  /** What stands around the outermost element. */
  readonly before?: string;
  readonly after?: string;
}

export type Content = Element | Markup;
export type Values = Readonly<Record<string, string | number | null>>;

let lastId = 0;
export const nextId = () => ++lastId;

export const isElement = (content: Content): content is Element => "tag" in content;
export const isSpace = (content?: Content) => !!content && !isElement(content) && !content.raw.trim();

export function children(parent: Element | undefined, tag?: string): Element[] {
  return parent?.content.filter(isElement).filter((each) => tag === undefined || each.tag === tag) ?? [];
}

export const child = (parent: Element | undefined, tag: string): Element | undefined => children(parent, tag)[0];

/** The items of a section such as Nodes, of which a faulty file may have several. */
export const within = (root: Element, section: string, tag: string) =>
  children(root, section).flatMap((each) => children(each, tag));

export const get = (element: Element | undefined, name: string) =>
  element?.attributes.find((each) => each.name === name)?.value.trim() ?? "";

export const textOf = (element: Element | undefined) =>
  (element?.content ?? [])
    .map((each) => (isElement(each) ? "" : (each.text ?? "")))
    .join("")
    .trim();

export const names = (list: string) =>
  list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);

/** The characters that XML cannot hold in any spelling. */
export const ILLEGAL = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu;
const NAMED: Record<string, string> = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };

/** Null removes an attribute. */
export function set(element: Element, values: Values): Element {
  let attributes = element.attributes;
  for (const [name, given] of Object.entries(values)) {
    const old = attributes.find((each) => each.name === name);
    if (given === null) {
      if (old) attributes = attributes.filter((each) => each !== old);
      continue;
    }
    const value = String(given).replace(ILLEGAL, "");
    if (old?.value === value) continue;
    const written = value.replace(/[&<"\t\n\r]/g, (sign) => NAMED[sign] ?? `&#${sign.charCodeAt(0)};`);
    const made = { name, value, raw: `${old?.raw.match(/^\s+/)?.[0] ?? " "}${name}="${written}"` };
    attributes = old ? attributes.map((each) => (each === old ? made : each)) : [...attributes, made];
  }
  return attributes === element.attributes ? element : { ...element, attributes };
}

export function setText(element: Element, given: string): Element {
  const text = given.replace(ILLEGAL, "").replace(/\r\n?/g, "\n");
  const raw = /[<&]|]]>/.test(text) ? `<![CDATA[${text.replaceAll("]]>", "]]]]><![CDATA[>")}]]>` : text;
  const kept = element.content.filter((each) => isElement(each) || each.text === null);
  return { ...element, content: text ? [...kept, { raw, text }] : kept };
}

export function create(tag: string, values: Values = {}, ...content: Element[]): Element {
  return set({ id: nextId(), tag, attributes: [], content, added: true }, values);
}

export function append(parent: Element, ...more: Element[]): Element {
  const at = parent.content.length - (isSpace(parent.content.at(-1)) ? 1 : 0);
  return { ...parent, content: parent.content.toSpliced(at, 0, ...more.map((each) => ({ ...each, added: true }))) };
}

/** Changes the first child with this tag, which is made if need be. */
export function inChild(parent: Element, tag: string, change: (element: Element) => Element): Element {
  const found = child(parent, tag);
  if (!found) return append(parent, change(create(tag)));
  const changed = change(found);
  return changed === found
    ? parent
    : { ...parent, content: parent.content.with(parent.content.indexOf(found), changed) };
}

/** Passes every element through `change`, innermost first. Null removes one. What stays the same is shared. */
export function map(element: Element, change: (element: Element) => Element | null): Element {
  const visit = (each: Element) => {
    const content: Content[] = [];
    for (const old of each.content) {
      const made = isElement(old) ? visit(old) : old;
      if (made) content.push(made);
      else if (!(old as Element).added && isSpace(content.at(-1))) content.pop();
    }
    const same = content.length === each.content.length && content.every((made, at) => made === each.content[at]);
    return change(same ? each : { ...each, content });
  };
  return visit(element) ?? element;
}

export const update = (root: Element, id: number, change: (element: Element) => Element | null) =>
  map(root, (each) => (each.id === id ? change(each) : each));

/** Two elements change places. */
export function swap(root: Element, one: Element, other: Element): Element {
  return map(root, (each) => {
    const replacement = each.id === one.id ? other : each.id === other.id ? one : null;
    return replacement ? { ...replacement, added: each.added } : each;
  });
}

export function write(element: Element, indent = ""): string {
  let [inner, deeper] = ["", `${indent}  `];
  element.content.forEach((each, at) => {
    if (isElement(each)) inner += (each.added ? `\n${deeper}` : "") + write(each, deeper);
    else {
      inner += each.raw;
      const next = element.content[at + 1];
      if (next && isElement(next) && isSpace(each)) deeper = /\n([ \t]*)$/.exec(each.raw)?.[1] ?? deeper;
    }
  });
  const last = element.content.at(-1);
  if (last && isElement(last) && last.added) inner += `\n${indent}`;
  const open = `<${element.tag}${element.attributes.map((each) => each.raw).join("")}${element.gap ?? ""}`;
  const whole = inner || element.close ? `${open}>${inner}${element.close ?? `</${element.tag}>`}` : `${open}/>`;
  return (element.before ?? "") + whole + (element.after ?? "");
}
