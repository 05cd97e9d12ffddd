/** What an action's templates come to, over sample values that can be changed. */

import { useCallback, useState } from "react";
import { inWords } from "../drawing/captions";
import { useAnswer, useDesigner, useRoot } from "../editor/context";
import type { Page } from "../editor/server";
import { gettext } from "../i18n";
import { children, get, names, textOf, write, type Element } from "../model/xml";
import { fieldsOf } from "../pane/variables";
import { Dialog, Problem } from "../ui/controls";

interface Rendered {
  name: string;
  text: string;
  html: boolean;
  error: string;
}

function sampleOf(field: Element): unknown {
  const row = () => Object.fromEntries(children(field, "Field").map((each) => [get(each, "Name"), sampleOf(each)]));
  const samples = new Map<string, unknown>([
    ["integer", 3],
    ["decimal", 1250.5],
    ["boolean", true],
    ["date", new Date().toISOString().slice(0, 10)],
    ["datetime", new Date().toISOString().replace(/\.\d+/, "")],
    ["choice", names(get(field, "Options"))[0]],
    ["email", "name@example.com"],
    ["list", [row(), row()]],
  ]);
  return samples.get(get(field, "Type").toLowerCase()) ?? `[${get(field, "Label") || get(field, "Name")}]`;
}

/** A sample for each field that the payload mentions, and for each other variable that it plainly prints. */
function samplesFor(root: Element, source: string, builtIns: readonly string[]): Map<string, unknown> {
  const fields = fieldsOf(root).filter((field) => source.includes(get(field, "Name")));
  const columns = fields.flatMap((field) => children(field, "Field")).map((each) => get(each, "Name"));
  const printed = [...source.matchAll(/\{\{+\s*(?:#(?:if|unless) )?([\p{L}_][\p{L}\p{N}_.]*)\s*\}\}/gu)].map(
    ([, path = ""]) => path,
  );
  const known = new Set([...builtIns, ...columns, ...fields.map((field) => get(field, "Name")), "else", "this"]);
  return new Map([
    ...fields.map((field) => [get(field, "Name"), sampleOf(field)] as const),
    ...printed.filter((path) => !known.has(path.split(".")[0] ?? "")).map((path) => [path, `[${path}]`] as const),
  ]);
}

function nested(values: Iterable<[string, unknown]>): object {
  const branch = () => Object.create(null) as Record<string, unknown>;
  const all = branch();
  for (const [path, value] of values) {
    const parts = path.split(".");
    let parent = all;
    for (const part of parts.slice(0, -1)) {
      parent = (typeof parent[part] === "object" ? parent[part] : (parent[part] = branch())) as typeof all;
    }
    parent[parts.at(-1) ?? ""] = value;
  }
  return all;
}

function typedLike(sample: unknown, text: string): unknown {
  if (typeof sample === "boolean") return text.trim().toLowerCase() === "true";
  return typeof sample === "number" && text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
}

export function MessageDialog({
  action,
  payload,
  onClose,
}: {
  action: string;
  payload?: Element;
  onClose: () => void;
}) {
  const [{ server, language }, root] = [useDesigner(), useRoot()];
  const [samples] = useState(() => samplesFor(root, payload ? write(payload) : "", language.built_ins));
  const [values, setValues] = useState(samples);
  const ask = useCallback(() => {
    const parts = children(payload).map((each) => ({
      tag: each.tag,
      text: textOf(each),
      attributes: Object.fromEntries(each.attributes.map(({ name, value }) => [name, value])),
    }));
    const body = { action, text: textOf(payload), parts, values: nested(values) };
    return server.post<Page<Rendered>>(`${server.urls.designer}/message`, body);
  }, [server, action, payload, values]);
  const { value: answer, error } = useAnswer(ask, 150);
  const described = language.actions.find(({ name }) => name === action);
  const captionOf = (name: string) =>
    [described?.text, ...(described?.parts ?? [])].find((part) => part?.name === name)?.caption ?? inWords(name);
  const plain = [...samples].filter(([, sample]) => typeof sample !== "object");

  return (
    <Dialog title={gettext("Preview")} onClose={onClose}>
      <Problem>{error}</Problem>
      {answer?.results.length === 0 && <p>{gettext("There is no text to show yet.")}</p>}
      <dl className="sd-message">
        {answer?.results.map(({ name, text, html, error }, at) => (
          <div key={at} data-html={html}>
            <dt>{captionOf(name)}</dt>
            <dd>
              {error ? (
                <Problem>{error}</Problem>
              ) : html ? (
                <iframe title={captionOf(name)} sandbox="" srcDoc={text} />
              ) : (
                text
              )}
            </dd>
          </div>
        ))}
      </dl>
      {plain.length > 0 && (
        <fieldset className="sd-samples">
          <legend>{gettext("Sample values")}</legend>
          {plain.map(([path, sample]) => (
            <label key={path} className="sd-field">
              {path}
              <input
                defaultValue={String(sample)}
                onChange={({ target }) => setValues(new Map(values).set(path, typedLike(sample, target.value)))}
              />
            </label>
          ))}
        </fieldset>
      )}
    </Dialog>
  );
}
