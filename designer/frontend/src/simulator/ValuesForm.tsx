/** A form made from Field elements. Numbers stay text, which the server reads exactly. */

import { useId, useState } from "react";
import { gettext } from "../i18n";
import { same } from "../model/graph";
import { children, get, names, type Element } from "../model/xml";
import { Button } from "../ui/controls";
import type { Values } from "./run";

interface BoxProps {
  id?: string;
  value: unknown;
  onChange: (value: unknown) => void;
}

const isType = (field: Element, ...types: string[]) => types.some((type) => same(get(field, "Type"), type));
const asText = (value: unknown) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));

/** Reports what is typed whenever it is JSON, and undefined while it is not. */
export function JsonBox({ id, value, onChange }: BoxProps) {
  const [draft, setDraft] = useState<{ text: string; broken: boolean }>();
  function type(text: string) {
    let parsed: unknown;
    try {
      parsed = JSON.parse(text);
    } catch {
      parsed = undefined;
    }
    setDraft({ text, broken: parsed === undefined && !!text.trim() });
    onChange(parsed);
  }
  return (
    <>
      <textarea
        id={id}
        className="sd-code"
        rows={3}
        spellCheck={false}
        aria-invalid={draft?.broken}
        value={draft?.text ?? (value === undefined ? "" : JSON.stringify(value))}
        onChange={(event) => type(event.target.value)}
      />
      {draft?.broken && <small className="sd-fault">{gettext("This is not JSON yet.")}</small>}
    </>
  );
}

function localTime(iso: string): string {
  const time = new Date(iso);
  return isNaN(+time) ? "" : new Date(+time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function Box({ field, id, value, onChange }: BoxProps & { field: Element }) {
  const text = asText(value);
  const bind = (shown: string, read: (typed: string) => unknown = String) => ({
    id,
    value: shown,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value ? read(target.value) : undefined),
  });
  if (isType(field, "Json")) return <JsonBox {...{ id, value, onChange }} />;
  if (isType(field, "LongText")) return <textarea rows={2} {...bind(text)} />;
  if (isType(field, "Date")) return <input type="date" {...bind(text)} />;
  if (isType(field, "DateTime"))
    return <input type="datetime-local" {...bind(localTime(text), (typed) => new Date(typed).toJSON())} />;
  if (isType(field, "Boolean"))
    return (
      <select {...bind(text, (typed) => typed === "true")}>
        <option value="">—</option>
        <option value="true">{gettext("Yes")}</option>
        <option value="false">{gettext("No")}</option>
      </select>
    );
  if (isType(field, "Choice"))
    return (
      <select {...bind(text)}>
        <option value="">—</option>
        {names(get(field, "Options")).map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    );
  return <input inputMode={isType(field, "Integer", "Decimal") ? "decimal" : undefined} {...bind(text)} />;
}

interface FormProps {
  fields: readonly Element[];
  values: Values;
  onChange: (values: Values) => void;
  /** By path, such as `lines.2.amount`, of which `within` is the start. */
  errors?: Readonly<Record<string, string>>;
  within?: string;
}

function Rows({
  field,
  value,
  onChange,
  errors,
  within,
}: BoxProps & Pick<FormProps, "errors" | "within"> & { field: Element }) {
  const rows = Array.isArray(value) ? (value as Values[]) : [];
  return (
    <>
      {rows.map((row, at) => (
        <div key={[at, rows.length].join()} className="sd-list-row">
          <ValuesForm
            fields={children(field, "Field")}
            values={row}
            errors={errors}
            within={[within, at + 1, ""].join(".")}
            onChange={(changed) => onChange(rows.with(at, changed))}
          />
          <Button
            icon="trash"
            look="plain"
            title={gettext("Remove row")}
            onClick={() => onChange(rows.toSpliced(at, 1))}
          />
        </div>
      ))}
      <Button icon="plus" look="link" onClick={() => onChange([...rows, {}])}>
        {gettext("Add row")}
      </Button>
    </>
  );
}

export function ValuesForm({ fields, values, onChange, errors = {}, within = "" }: FormProps) {
  const form = useId();
  return fields.map((field) => {
    const [name, id] = [get(field, "Name"), `${form}-${field.id}`];
    const [label, path] = [get(field, "Label") || name, within + name];
    const own = (from: Values) => (Object.hasOwn(from, name) ? from[name] : undefined);
    const box = { field, id, value: own(values), onChange: (value: unknown) => onChange({ ...values, [name]: value }) };
    const fault = Object.hasOwn(errors, path) && <small className="sd-fault">{errors[path]}</small>;
    return isType(field, "List") ? (
      <fieldset key={name} className="sd-list">
        <legend>{label}</legend>
        <Rows {...box} errors={errors} within={path} />
        {fault}
      </fieldset>
    ) : (
      <div key={name} className="sd-field">
        <label htmlFor={id} data-required={same(get(field, "Required"), "true")}>
          {label}
        </label>
        <Box {...box} />
        {fault}
      </div>
    );
  });
}
