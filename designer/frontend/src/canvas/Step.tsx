/** A node on the canvas, with its dots, its resize handles and the button for the next step. */

import { NodeResizer, type Node, type NodeProps } from "@xyflow/react";
import { memo, useContext } from "react";
import type { Shape } from "../drawing/drawing";
import { LARGEST, SIDES, SMALLEST } from "../drawing/geometry";
import { Icon } from "../drawing/Icon";
import type { Mark } from "../drawing/marks";
import { Face } from "../drawing/parts";
import { gettext } from "../i18n";
import { canLeave, isFull, resize } from "../model/edits";
import { GesturesContext } from "./gestures";

export type StepNode = Node<{ shape: Shape; mark?: Mark; editable: boolean; alone: boolean }, "step">;

export const Step = memo(function Step({ data: { shape, mark, editable, alone } }: NodeProps<StepNode>) {
  const gestures = useContext(GesturesContext);
  const { node } = shape;
  if (!gestures) return null;
  const { editor } = gestures.stage;
  return (
    <>
      <Face shape={shape} mark={mark} />
      {editable && alone && (
        <NodeResizer
          minWidth={SMALLEST.width}
          minHeight={SMALLEST.height}
          maxWidth={LARGEST.width}
          maxHeight={LARGEST.height}
          onResize={(_event, box) => editor.preview(resize(editor.root, node.id, box))}
          onResizeEnd={(_event, box) =>
            editor.edit(gettext("Resize %(name)s", { name: node.title }), (root) => resize(root, node.id, box))
          }
        />
      )}
      {editable &&
        SIDES.map((side) => (
          <span
            key={side}
            className="sd-port nodrag nopan"
            data-side={side}
            data-leaves={canLeave(node)}
            onPointerDown={(event) => gestures.drawFrom(event, shape, side)}
          />
        ))}
      {editable && !isFull(node) && (alone || !node.outgoing.length) && (
        <button
          type="button"
          className="sd-plus nodrag nopan"
          data-aside={node.outgoing.length > 0}
          title={gettext("Add the next step, or drag to another")}
          aria-label={gettext("Add a step after %(name)s", { name: node.title })}
          onPointerDown={(event) => gestures.drawFrom(event, shape, "Bottom")}
          onKeyDown={(event) => ["Enter", " "].includes(event.key) && event.stopPropagation()}
          onClick={(event) => gestures.offer({ after: node.id }, event.currentTarget)}
        >
          <Icon name="plus" />
        </button>
      )}
    </>
  );
});
