/** The read-only drawing. It scrolls like any other part of a page. */

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { draw, extent } from "../drawing/drawing";
import { CELL, centre, clamp } from "../drawing/geometry";
import { Icon } from "../drawing/Icon";
import { attach } from "../drawing/marks";
import { describeNode, describeTransition, Face, Label, stacked, Stroke } from "../drawing/parts";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import type { Element } from "../model/xml";
import { marksOf, type Picture } from "./picture";
import { Visit } from "./Visit";

const MARGIN = 2 * CELL;
const LEGIBLE = 0.62;
const px = (value: number) => `${value}px`;

export function Viewer({ picture, root }: { picture: Picture; root: Element }) {
  const drawing = useMemo(() => draw(root), [root]);
  const all = useMemo(() => extent(drawing), [drawing]);
  const marks = useMemo(() => attach(graphOf(root), marksOf(picture, root)), [picture, root]);
  const frame = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  const [chosenZoom, setZoom] = useState<number>();
  const [chosen, choose] = useState<string>();
  const [width, height] = [all.width + 2 * MARGIN, all.height + 2 * MARGIN];
  const zoom = chosenZoom ?? clamp(room / width, LEGIBLE, 0.9);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setRoom((entry?.borderBoxSize[0]?.inlineSize ?? 0) - 16));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const now = picture.open?.[0];
  useEffect(() => {
    const node = graphOf(root).byKey.get(now ?? "") ?? graphOf(root).nodes[0];
    const [box, view] = [node && drawing.shapes.get(node.id)?.box, frame.current];
    if (!box || !view) return;
    const left = (centre(box).x - all.x + MARGIN) * zoom - view.clientWidth / 2;
    view.scrollTo({ left, top: (centre(box).y - all.y + MARGIN) * zoom - view.clientHeight / 2 });
  }, [root, drawing, all, now, zoom, room]);

  const shown = picture.nodes.find((node) => node.status && node.key === chosen);
  const Shape = picture.status ? "button" : "div";
  const transform = `scale(${zoom}) translate(${MARGIN - all.x}px, ${MARGIN - all.y}px)`;
  return (
    <>
      <div className="sd-frame" ref={frame} tabIndex={0} role="group" aria-label={gettext("Diagram of the workflow")}>
        <div className="sd-sheet" style={{ width: px(width * zoom), height: px(height * zoom) }}>
          <div className="sd-drawing" style={{ transform }}>
            <svg className="sd-lines">
              {stacked(drawing.lines.values(), (id) => marks.get(id)?.tone !== "faded").map((line) => {
                const mark = marks.get(line.transition.id);
                const name = [describeTransition(line.transition), mark?.note].filter(Boolean).join(", ");
                return (
                  <g
                    key={line.transition.id}
                    className="sd-line"
                    data-back={line.back}
                    data-tone={mark?.tone}
                    role="img"
                    aria-label={name}
                  >
                    <Stroke points={line.route.points} />
                  </g>
                );
              })}
            </svg>
            {[...drawing.lines].map(([id, line]) => (
              <Label key={id} line={line} mark={marks.get(id)} />
            ))}
            {[...drawing.shapes].map(([id, shape]) => {
              const { node, box } = shape;
              const pressed = node.key === chosen;
              const role = picture.status
                ? {
                    type: "button" as const,
                    "aria-pressed": pressed,
                    onClick: () => choose(pressed ? undefined : node.key),
                  }
                : { role: "img", "aria-label": describeNode(node, marks.get(id)) };
              return (
                <Shape
                  key={id}
                  className="sd-shape"
                  style={{ left: px(box.x), top: px(box.y), width: px(box.width), height: px(box.height) }}

                  {...role}
                >
                  <Face shape={shape} mark={marks.get(id)} />
                  <span className="sd-unseen">{marks.get(id)?.note}</span>
                </Shape>
              );
            })}
          </div>
        </div>
      </div>
      <div className="sd-zoom">
        <button type="button" aria-label={gettext("Zoom out")} onClick={() => setZoom(Math.max(0.15, zoom / 1.25))}>
          <Icon name="minus" />
        </button>
        <button type="button" aria-label={gettext("Zoom in")} onClick={() => setZoom(Math.min(2, zoom * 1.25))}>
          <Icon name="plus" />
        </button>
      </div>
      <div aria-live="polite">
        {shown ? (
          <Visit picture={picture} node={shown} root={root} />
        ) : (
          picture.status && <p className="sd-visit sd-quiet">{gettext("Choose a step to see the values there.")}</p>
        )}
      </div>
    </>
  );
}
