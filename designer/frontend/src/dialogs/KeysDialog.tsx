import { gettext } from "../i18n";
import { Dialog } from "../ui/controls";

export function KeysDialog({ onClose }: { onClose: () => void }) {
  const keys = [
    [gettext("Tab, then Enter"), gettext("Go to a node and select it")],
    ["N", gettext("Add the next step")],
    [gettext("F2 or double click"), gettext("Rename")],
    [gettext("Arrow keys"), gettext("Move the selection")],
    [gettext("Shift and click or drag"), gettext("Select several")],
    ["Ctrl+A", gettext("Select all")],
    ["Ctrl+C, X, V, D", gettext("Copy, cut, paste, duplicate")],
    [gettext("Delete"), gettext("Delete the selection")],
    ["Ctrl+Z, Ctrl+Y", gettext("Undo, redo")],
    ["Ctrl+S", gettext("Save")],
    [gettext("+, − or Ctrl and scroll"), gettext("Zoom")],
    ["0", gettext("Show all")],
  ];
  return (
    <Dialog title={gettext("Keyboard shortcuts")} onClose={onClose}>
      <dl className="sd-message sd-keys">
        {keys.map(([key, does]) => (
          <div key={key}>
            <dt>{key}</dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
