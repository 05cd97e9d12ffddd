/** From text to the tree of `xml.ts`. The server has the last word on what is well-formed. */

import { gettext } from "../i18n";
import { ILLEGAL, nextId, type Attribute, type Content, type Element } from "./xml";

export class XmlError extends Error {}

const NAME = String.raw`[\p{L}_:][\p{L}\p{N}\p{M}_:.\-·]*`;
const OPEN = new RegExp(`<(${NAME})`, "uy");
const ATTRIBUTE = new RegExp(String.raw`\s+(${NAME})\s*=\s*(?:"([^<"]*)"|'([^<']*)')`, "uy");
const OPEN_END = /(\s*)(\/?)>/y;
const CLOSE = new RegExp(String.raw`</(${NAME})\s*>`, "uy");
const ASIDE = /<!--[^]*?-->|<\?[^]*?\?>/y;
const SPACE = /\s+/y;
const CDATA = /<!\[CDATA\[([^]*?)]]>/y;
const TEXT = /[^<]+/y;
const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));
const DEEPEST = 200;

export function parse(source: string): Element {
  let at = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at;
    const found = pattern.exec(source);
    if (found) at = pattern.lastIndex;
    return found;
  }

  function fail(): never {
    const line = source.slice(0, at).split("\n").length;
    throw new XmlError(gettext("The XML is not well-formed near line %(line)s.", { line }));
  }

  function decode(raw: string): string {
    return raw.replace(/&(?:#(\d+|x[\da-fA-F]+);|(\w+);)?/g, (_all, digits?: string, name?: string) => {
      if (digits === undefined) return ENTITIES.get(name ?? "") ?? fail();
      const code = Number(`0${digits}`);
      return (code <= 0x10ffff && String.fromCodePoint(code).replace(ILLEGAL, "")) || fail();
    });
  }

  function asides(): string {
    const start = at;
    while (take(SPACE) ?? take(ASIDE));
    return source.slice(start, at);
  }

  function element(depth: number): Element {
    const tag = take(OPEN)?.[1];
    if (!tag || depth > DEEPEST) fail();
    const attributes = new Map<string, Attribute>();
    for (let found; (found = take(ATTRIBUTE));) {
      const [raw, name = "", double, single] = found;
      if (attributes.has(name)) fail();
      attributes.set(name, { name, raw, value: decode((double ?? single ?? "").replace(/\r\n|[\t\n\r]/g, " ")) });
    }
    const [, gap, empty] = take(OPEN_END) ?? fail();
    const content: Content[] = [];
    const made = { id: nextId(), tag, attributes: [...attributes.values()], content, gap };
    if (empty) return made;
    for (let found; ;) {
      if ((found = take(TEXT))) content.push({ raw: found[0], text: decode(found[0]) });
      else if ((found = take(CLOSE))) return found[1] === tag ? { ...made, close: found[0] } : fail();
      else if ((found = take(CDATA))) content.push({ raw: found[0], text: found[1] ?? "" });
      else if ((found = take(ASIDE))) content.push({ raw: found[0], text: null });
      else content.push(element(depth + 1));
    }
  }

  const [before, root, after] = [asides(), element(0), asides()];
  if (at < source.length) fail();
  return { ...root, before, after };
}

export function parseWorkflow(source: string): Element {
  const root = parse(source);
  if (root.tag !== "Workflow") throw new XmlError(gettext("The outermost element must be Workflow."));
  return root;
}

/** The workflow, or why the text is not one. */
export function tryParse(source: string): Element | XmlError {
  try {
    return parseWorkflow(source);
  } catch (error) {
    if (error instanceof XmlError) return error;
    throw error;
  }
}
