/** A list of elements of one kind, each of which folds open to its rows. */

import { useEffect, useRef, useState, type ReactNode } from "react";
import { Icon } from "../drawing/Icon";
import { useDesigner, useEditable } from "../editor/context";
import type { ListWords } from "../editor/server";
import { gettext } from "../i18n";
import { append, children, swap, update, type Element } from "../model/xml";
import { Button } from "../ui/controls";
import type { Place } from "./places";

interface CardsProps {
  parent: Place;
  tag: string;
  words: ListWords;
  make: (root: Element) => Element;
  /** What else changes in the parent when one is added. */
  prepare?: (parent: Element) => Element;
  heading: (item: Element) => [title: string, detail?: string];
  /** Whether a lone item starts out open. */
  unfolded?: boolean;
  rows: (item: Element) => ReactNode;
}

export function Cards({ parent, tag, words, make, prepare = (same) => same, heading, unfolded, rows }: CardsProps) {
  const [{ editor }, editable] = [useDesigner(), useEditable()];
  const items = children(parent.element, tag);
  const [open, setOpen] = useState(unfolded && items.length === 1 ? items[0]?.id : undefined);
  const [added, setAdded] = useState<number>();
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => card.current?.querySelector<HTMLElement>("input, select, textarea")?.focus(), [added]);

  function add() {
    const made = make(editor.root);
    editor.edit(words.add, (root) => parent.change(root, (each) => prepare(append(each, made))));
    setOpen(made.id);
    setAdded(made.id);
  }

  return (
    <>
      {items.map((item, at) => {
        const [[title, detail], above, isOpen] = [heading(item), items[at - 1], open === item.id];
        return (
          <div
            key={item.id}
            className="sd-card"
            role="group"
            aria-label={title}
            ref={item.id === added ? card : undefined}
          >
            <div className="sd-card-head">
              <button type="button" aria-expanded={isOpen} onClick={() => setOpen(isOpen ? undefined : item.id)}>
                <Icon name="next" />
                <span>{title}</span> <small>{detail}</small>
              </button>
              {editable && above && tag !== "Approver" && (
                <Button
                  icon="up"
                  look="plain"
                  title={gettext("Move up")}
                  onClick={() => editor.edit(gettext("Move up"), (root) => swap(root, above, item))}
                />
              )}
              {editable && (
                <Button
                  icon="trash"
                  look="plain"
                  title={words.remove}
                  onClick={() =>
                    editor.edit(words.remove, (root) =>
                      parent.change(root, (each) => update(each, item.id, () => null)),
                    )
                  }
                />
              )}
            </div>
            {isOpen && <div className="sd-card-body">{rows(item)}</div>}
          </div>
        );
      })}
      {editable ? (
        <Button icon="plus" look="link" onClick={add}>
          {words.add}
        </Button>
      ) : (
        !items.length && <p className="sd-none">{gettext("None")}</p>
      )}
    </>
  );
}
