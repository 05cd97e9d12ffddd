/** The open panel, the tabs beside it, and the splitter that widens it. */

import { useState, type KeyboardEvent } from "react";
import { clamp } from "../drawing/geometry";
import { Icon } from "../drawing/Icon";
import { useDesigner, useEditor } from "../editor/context";
import { gettext } from "../i18n";
import { track } from "../ui/track";
import { PANELS, type Panel } from ".";

const [NARROWEST, USUAL] = [280, 372];

function Tab({ panel, active }: { panel: Panel; active: boolean }) {
  const { openPanel } = useDesigner();
  const count = useEditor((state) => panel.count?.(state) ?? 0);
  return (
    <button type="button" aria-pressed={active} onClick={() => openPanel(panel.id)}>
      <Icon name={panel.icon} />
      {panel.title()} {count > 0 && <span className="sd-count">{count}</span>}
    </button>
  );
}

/** `opened` lists the panels that have been open, the present one last. */
export function Side({ opened }: { opened: readonly string[] }) {
  const designer = useDesigner();
  const [width, setWidth] = useState(USUAL);
  const panels = PANELS.filter((panel) => panel.available?.(designer) ?? true);
  const widest = Math.max(USUAL, innerWidth - 480);
  const resize = (wanted: number) => setWidth(clamp(Math.round(wanted), NARROWEST, widest));
  function press({ key }: KeyboardEvent) {
    if (key === "ArrowLeft" || key === "ArrowRight") resize(width + (key === "ArrowLeft" ? 24 : -24));
  }
  return (
    <>
      <aside className="sd-side" style={{ width }} aria-label={gettext("Side panel")}>
        <div
          className="sd-splitter"
          role="separator"
          tabIndex={0}
          aria-label={gettext("Width of the side panel")}
          aria-orientation="vertical"
          aria-valuenow={width}
          aria-valuemin={NARROWEST}
          aria-valuemax={widest}
          onKeyDown={press}
          onDoubleClick={() => setWidth(USUAL)}
          onPointerDown={(event) => track(event, { move: ({ x }) => resize(width + event.clientX - x) })}
        />
        {panels.map(
          ({ id, title, Component }) =>
            opened.includes(id) && (
              <section key={id} className="sd-panel" data-panel={id} aria-label={title()} hidden={id !== opened.at(-1)}>
                <Component active={id === opened.at(-1)} />
              </section>
            ),
        )}
      </aside>
      <nav className="sd-tabs" aria-label={gettext("Panels")}>
        {panels.map((panel) => (
          <Tab key={panel.id} panel={panel} active={panel.id === opened.at(-1)} />
        ))}
      </nav>
    </>
  );
}
