/** The editors that a row's value may need. */

import { useCallback, useState } from "react";
import { simpleDuration, UNITS, type Unit } from "../drawing/captions";
import { useAnswer, useDesigner } from "../editor/context";
import type { Page } from "../editor/server";
import { gettext } from "../i18n";
import { same } from "../model/graph";
import { Combo, matching, oneOf, type Suggestion } from "../ui/Combo";
import { Button } from "../ui/controls";

export interface InputProps {
  id: string;
  value: string;
  disabled: boolean;
  /** `typing` makes it one undo step with the keys before it. */
  write: (value: string, typing?: boolean) => void;
}

export interface Option {
  readonly value: string;
  readonly caption: string;
}

/** A value that is not among the options is shown as it stands, so that looking at it does not change it. */
export function Select({
  id,
  value,
  disabled,
  write,
  options,
  empty = "—",
  exact,
}: InputProps & { options: readonly Option[]; empty?: string | false; exact?: boolean }) {
  const chosen =
    options.find((each) => each.value === value) ??
    (exact ? undefined : options.find((each) => same(each.value, value)));
  return (
    <select id={id} disabled={disabled} value={chosen?.value ?? value} onChange={(event) => write(event.target.value)}>
      {(empty !== false || !value) && <option value="">{empty || "—"}</option>}
      {value && !chosen && <option>{value}</option>}
      {options.map((each, at) => (
        <option key={at} value={each.value}>
          {each.caption}
        </option>
      ))}
    </select>
  );
}

export function Flag(props: InputProps) {
  const options = [
    { value: "true", caption: gettext("true") },
    { value: "false", caption: gettext("false") },
  ];
  return <Select {...props} options={options} />;
}

/** A number and a unit; or ISO 8601 itself, for what they cannot say. */
export function Duration({ id, value, disabled, write, caption }: InputProps & { caption: string }) {
  const simple = simpleDuration(value);
  const [chosen, choose] = useState<Unit | "iso">();
  const unit = chosen === "iso" || (value && !simple) ? "iso" : (simple?.unit ?? chosen ?? "days");
  const iso = (count: string, as: Unit) =>
    count.trim().replace(/^(-?)(\d+)$/, `$1${UNITS[as].pattern.replace("#", "$2")}`);
  const names = {
    minutes: gettext("minutes"),
    hours: gettext("hours"),
    days: gettext("days"),
    weeks: gettext("weeks"),
    iso: "ISO 8601",
  };
  return (
    <div className="sd-pair">
      <Combo
        id={id}
        disabled={disabled}
        value={unit === "iso" ? value : String(simple?.count ?? "")}
        placeholder={unit === "iso" ? "P1DT12H" : undefined}
        onChange={(text) => {
          const as = chosen ?? unit;
          choose(as);
          write(as === "iso" ? text : iso(text.replace(/^-$/, ""), as), true);
        }}
      />
      <select
        aria-label={gettext("%(name)s: unit", { name: caption })}
        disabled={disabled}
        value={unit}
        onChange={(event) => {
          const next = event.target.value as Unit | "iso";
          choose(next);
          if (next !== "iso") write(iso(simple ? String(simple.count) : /^\d+$/.test(value) ? value : "", next));
        }}
      >
        {Object.entries(names).map(([each, name]) => (
          <option key={each} value={each}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}

/** The company's people who match what is being typed. */
function usePeople(typed: string | undefined, prefix = ""): Suggestion[] {
  const { server } = useDesigner();
  const ask = useCallback(
    () =>
      server.get<Page<{ username: string; name: string }>>(
        `${server.urls.designer}/people?${new URLSearchParams({ q: typed ?? "" })}`,
      ),
    [server, typed],
  );
  const found = useAnswer(typed === undefined ? undefined : ask, 120).value?.results ?? [];
  return found.map(({ username, name }) => ({ value: prefix + username, hint: name === username ? undefined : name }));
}

export function Person({ write, ...props }: InputProps) {
  const [focused, setFocused] = useState(false);
  const people = usePeople(focused ? props.value : undefined);
  return (
    <div onFocus={() => setFocused(true)}>
      <Combo {...props} suggest={oneOf(people)} onChange={(text) => write(text, true)} />
    </div>
  );
}

/** A list of names, each a chip. A separator inside `{{ }}` belongs to the template. */
export function Tokens({
  id,
  value,
  disabled,
  write,
  options,
  withPeople,
}: InputProps & { options: readonly Suggestion[]; withPeople?: boolean }) {
  const split = (text: string) =>
    (text.match(/(?:{{[^}]*}}|[^,;])+/g) ?? []).map((each) => each.trim()).filter(Boolean);
  const tokens = split(value);
  const [typed, setTyped] = useState<string>();
  const people = usePeople(withPeople ? typed?.replace(/^user:/i, "") : undefined, "User:");
  const left = [...options, ...people].filter((each) => !tokens.includes(each.value));
  return (
    <div className="sd-tokens" onFocus={() => setTyped(typed ?? "")}>
      {tokens.map((token, at) => (
        <span key={at} className="sd-token">
          {token}
          {!disabled && (
            <Button
              icon="close"
              look="plain"
              title={gettext("Remove %(name)s", { name: token })}
              onClick={() => write(tokens.toSpliced(at, 1).join(", "))}
            />
          )}
        </span>
      ))}
      <Combo
        id={id}
        value=""
        disabled={disabled}
        placeholder={disabled ? undefined : gettext("Add…")}
        suggest={(text) => ({ from: 0, to: text.length, items: matching(left, text), eager: !!text })}
        onChange={setTyped}
        onCommit={(text) => {
          setTyped("");
          if (text.trim()) write([...tokens, ...split(text).filter((each) => !tokens.includes(each))].join(", "));
        }}
      />
    </div>
  );
}
