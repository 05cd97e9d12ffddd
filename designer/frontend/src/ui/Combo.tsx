/** A text box that may offer completions. */

import { useEffect, useId, useLayoutEffect, useRef, useState, type KeyboardEvent, type SyntheticEvent } from "react";
import { gettext } from "../i18n";

export interface Suggestion {
  readonly value: string;
  readonly hint?: string;
}

/** Suggestions for the text from `from` to `to`. With `eager`, Enter takes the first without an arrow key. */
export interface Completion {
  readonly from: number;
  readonly to: number;
  readonly items: readonly Suggestion[];
  readonly eager?: boolean;
}

export type Suggest = (text: string, caret: number) => Completion | undefined;

export function matching(items: readonly Suggestion[], typed: string): Suggestion[] {
  const wanted = typed.trim().toLowerCase();
  return items.filter((each) => `${each.value} ${each.hint ?? ""}`.toLowerCase().includes(wanted));
}

/** Suggests whole values. All are offered while the text is one of them, so that it is easy to change. */
export const oneOf =
  (items: readonly Suggestion[]): Suggest =>
  (text) => ({
    from: 0,
    to: text.length,
    items: items.some((each) => each.value === text) ? items : matching(items, text),
  });

export interface ComboProps {
  id?: string;
  label?: string;
  value: string;
  onChange?: (text: string) => void;
  /** On Enter, on leaving and on taking a suggestion. The box then shows `value` again. */
  onCommit?: (text: string, picked?: Suggestion) => void;
  suggest?: Suggest;
  /** "wrap" grows to show one long line. */
  lines?: "wrap" | "many";
  code?: boolean;
  numeric?: boolean;
  placeholder?: string;
  disabled?: boolean;
}

type BoxEvent = SyntheticEvent<HTMLInputElement | HTMLTextAreaElement>;

export function Combo({ id, label, value, onChange, onCommit, suggest, lines, code, numeric, ...rest }: ComboProps) {
  // The document trims and tidies what it is given; while one types, the box shows the very characters.
  const [draft, setDraft] = useState<string>();
  const [caret, setCaret] = useState<number>();
  const [moved, setMoved] = useState<number>();
  const [box, list, listId] = [
    useRef<HTMLInputElement & HTMLTextAreaElement>(null),
    useRef<HTMLUListElement>(null),
    useId(),
  ];
  const wantedCaret = useRef<number>(undefined);
  const text = draft ?? value;
  const completion = caret === undefined ? undefined : suggest?.(text, caret);
  const items = completion?.items.slice(0, 50) ?? [];
  const open = items.length > 0;
  const active = Math.min(moved ?? (completion?.eager ? 0 : -1), items.length - 1);

  useLayoutEffect(() => {
    if (wantedCaret.current !== undefined) box.current?.setSelectionRange(wantedCaret.current, wantedCaret.current);
    wantedCaret.current = undefined;
  });
  useEffect(() => {
    (list.current?.children[active] ?? list.current)?.scrollIntoView({ block: "nearest" });
  }, [active, open, list]);

  function commit(next: string | undefined, picked?: Suggestion) {
    if (next !== undefined) onCommit?.(next, picked);
    setDraft(undefined);
    setCaret(undefined);
  }

  function take(item: Suggestion, { from, to }: Completion) {
    const next = text.slice(0, from) + item.value + text.slice(to);
    onChange?.(next);
    setMoved(undefined);
    if (!lines) commit(next, item);
    else {
      setDraft(next);
      setCaret((wantedCaret.current = from + item.value.length));
    }
  }

  function press(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const item = items[active];
    if (open && event.key === "ArrowDown") setMoved((active + 1) % items.length);
    else if (open && event.key === "ArrowUp") setMoved((Math.max(active, 0) + items.length - 1) % items.length);
    else if (open && event.key === "Escape") setCaret(undefined);
    else if (event.key === "Enter" && item && completion) take(item, completion);
    else if (event.key === "Enter" && lines !== "many") commit(draft);
    else if (event.key === "ArrowDown" && suggest && !lines) setCaret(text.length);
    else return;
    event.preventDefault();
  }

  function offer({ currentTarget }: BoxEvent) {
    setCaret(currentTarget.selectionStart ?? 0);
    setMoved(undefined);
  }

  const Tag = lines ? "textarea" : "input";
  const listed = suggest && {
    "aria-autocomplete": "list" as const,
    "aria-controls": open ? listId : undefined,
    "aria-activedescendant": active < 0 ? undefined : `${listId}-${active}`,
    ...(lines ? {} : { role: "combobox", "aria-expanded": open }),
  };
  return (
    <div className="sd-combo">
      <Tag
        {...rest}
        {...listed}
        ref={box}
        id={id}
        aria-label={label}
        data-lines={lines}
        data-code={code}
        rows={lines && (lines === "many" ? 4 : 1)}
        inputMode={numeric ? "numeric" : undefined}
        autoComplete="off"
        spellCheck={!code && !suggest}
        value={text}
        onChange={(event: BoxEvent) => {
          setDraft(event.currentTarget.value);
          offer(event);
          onChange?.(event.currentTarget.value);
        }}
        onFocus={(event: BoxEvent) => text || offer(event)}
        onClick={offer}
        onBlur={() => commit(draft)}
        onKeyDown={press}
      />
      {open && completion && (
        <ul
          ref={list}
          id={listId}
          role="listbox"
          tabIndex={-1}
          aria-label={gettext("Suggestions")}
          onMouseDown={(event) => event.preventDefault()}
        >
          {items.map((item, at) => (
            <li
              key={at}
              id={`${listId}-${at}`}
              role="option"
              aria-selected={at === active}
              onClick={() => take(item, completion)}
            >
              {item.value.replace(/}}$/, "")} {item.hint && <small>{item.hint}</small>}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
