import { useEffect } from "react";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import { copySelection, deleteSelection, pasteText } from "./commands";
import type { Editor } from "./editor";

const within = (event: Event, selector: string) => event.target instanceof Element && !!event.target.closest(selector);
const isTyping = (event: Event) => within(event, "input, textarea, dialog");

/** The keys that work anywhere on the page, the clipboard, and the warning before unsaved work is left. */
export function useShortcuts(editor: Editor, save: () => void): void {
  useEffect(() => {
    function command(event: KeyboardEvent): (() => void) | undefined {
      const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key.toLowerCase();
      if (key === "Ctrl+s") return within(event, "dialog") ? () => undefined : save;
      if (isTyping(event) || event.altKey) return undefined;
      if (key === "Ctrl+y" || (key === "Ctrl+z" && event.shiftKey)) return () => editor.redo();
      if (key === "Ctrl+z") return () => editor.undo();
      if (within(event, ".sd-side, .sd-menu")) return undefined;
      if (key === "Ctrl+a") return () => editor.select(graphOf(editor.root).node.keys());
      if (key === "Ctrl+d") return () => pasteText(editor, gettext("Duplicate"), copySelection(editor));
      if (key === "delete" || key === "backspace") return () => deleteSelection(editor);
      if (key === "escape") return () => editor.select([]);
      return undefined;
    }
    function press(event: KeyboardEvent) {
      const found = command(event);
      if (found) event.preventDefault();
      found?.();
    }
    function clip(event: ClipboardEvent) {
      if (isTyping(event)) return;
      if (event.type === "paste") {
        pasteText(editor, gettext("Paste"), event.clipboardData?.getData("text/plain") ?? "");
        return;
      }
      const text = getSelection()?.toString() ? "" : copySelection(editor);
      if (!text) return;
      event.preventDefault();
      event.clipboardData?.setData("text/plain", text);
      if (event.type === "cut") deleteSelection(editor);
    }
    const stop = new AbortController();
    const { signal } = stop;
    document.addEventListener("keydown", press, { signal });
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, clip, { signal });
    addEventListener("beforeunload", (event) => editor.unsaved && event.preventDefault(), { signal });
    return () => stop.abort();
  }, [editor, save]);
}
