import { useEffect, useRef, useState, type KeyboardEvent, type PointerEvent } from "react";
import { clamp, type Point } from "../drawing/geometry";
import { Tile } from "../drawing/parts";
import { besideSelection, fits, type Where } from "../editor/commands";
import { useDesigner, useEditor } from "../editor/context";
import { gettext } from "../i18n";
import { kindName, type Kind } from "../model/edits";
import { graphOf } from "../model/graph";
import { track } from "../ui/track";
import type { Gestures } from "./gestures";
import { offers } from "./kinds";

export function Palette({ gestures }: { gestures: Gestures }) {
  const { editor, language } = useDesigner();
  const lacksStart = useEditor(({ document }) => !graphOf(document.root).nodes.some((node) => node.type === "Start"));
  const [ghost, setGhost] = useState<Point & { kind: Kind }>();

  function drag(event: PointerEvent, kind: Kind) {
    track(event, {
      move(point) {
        setGhost({ ...point, kind });
        gestures.aim(gestures.dropAt(point, kind));
      },
      drop(point) {
        const where = gestures.dropAt(point, kind);
        if (where) gestures.add(kind, where);
      },
      end() {
        setGhost(undefined);
        gestures.aim(undefined);
      },
    });
  }

  return (
    <section className="sd-palette" aria-label={gettext("Palette")}>
      {offers(language, lacksStart).map(({ title, kinds }) => (
        <div key={title}>
          <h2>{title}</h2>
          {kinds.map((kind) => (
            <button
              key={kindName(kind)}
              type="button"
              title={kind.help}
              onPointerDown={(event) => drag(event, kind)}
              onClick={() => gestures.add(kind, besideSelection(editor, kind) ?? { point: gestures.middle() })}
            >
              <Tile {...kind} />
              <span>{kindName(kind)}</span>
            </button>
          ))}
        </div>
      ))}
      {ghost && (
        <div className="sd-ghost" style={{ left: ghost.x, top: ghost.y }}>
          <Tile {...ghost.kind} />
          {kindName(ghost.kind)}
        </div>
      )}
    </section>
  );
}

export interface MenuAt {
  readonly at: Point;
  readonly where: Where;
}

/** The palette again, at the place where the next step is wanted. */
export function Menu({ at, where, gestures, onClose }: MenuAt & { gestures: Gestures; onClose: () => void }) {
  const { language } = useDesigner();
  const ref = useRef<HTMLDivElement>(null);
  const [opener] = useState(document.activeElement);
  useEffect(() => ref.current?.querySelector("button")?.focus(), []);

  function press(event: KeyboardEvent) {
    const items = [...event.currentTarget.querySelectorAll("button")];
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (step) items.at((items.indexOf(event.target as HTMLButtonElement) + step) % items.length)?.focus();
    else if (event.key === "Escape") {
      onClose();
      if (opener instanceof HTMLElement) opener.focus();
    } else return;
    event.preventDefault();
  }

  return (
    <div
      ref={ref}
      className="sd-menu"
      role="menu"
      aria-label={gettext("Add a step")}
      style={{ left: clamp(at.x, 8, innerWidth - 320), top: clamp(at.y, 8, Math.max(8, innerHeight - 436)) }}
      onKeyDown={press}
      onMouseDown={(event) => event.preventDefault()}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onClose()}
    >
      {offers(language, false)
        .flatMap((group) => group.kinds.filter((kind) => fits(kind, where)))
        .map((kind) => (
          <button
            key={kindName(kind)}
            type="button"
            role="menuitem"
            onClick={() => {
              onClose();
              gestures.add(kind, where);
            }}
          >
            <Tile {...kind} />
            <span>
              {kindName(kind)} <small>{kind.help}</small>
            </span>
          </button>
        ))}
    </div>
  );
}
