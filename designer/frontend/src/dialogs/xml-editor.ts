/** CodeMirror, loaded when the XML dialog first opens. It imports nothing of ours, so its chunk stands alone. */

import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { xml, type ElementSpec } from "@codemirror/lang-xml";
import { HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.tagName, color: "var(--so-accent)" },
  { tag: tags.attributeName, color: "var(--so-warn)" },
  { tag: tags.attributeValue, color: "var(--so-good)" },
  { tag: [tags.comment, tags.angleBracket], color: "var(--so-muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--so-mono)", lineHeight: "1.55" },
  "& .cm-content": { caretColor: "var(--so-text)" },
  "& .cm-activeLine": { backgroundColor: "color-mix(in srgb, var(--so-accent) 7%, transparent)" },
  "& .cm-gutters": { backgroundColor: "var(--so-page)", color: "var(--so-muted)", border: "none" },
  "& .cm-panels, & .cm-tooltip, & .cm-textfield, & .cm-button": {
    background: "var(--so-sunken)",
    color: "var(--so-text)",
  },
});

export interface Options {
  text: string;
  label: string;
  readOnly: boolean;
  elements: ElementSpec[];
  onChange: (text: string) => void;
}

export function mount(host: HTMLElement, { text, label, readOnly, elements, onChange }: Options) {
  // In a shadow root CodeMirror uses constructed style sheets, which a Content-Security-Policy allows without a nonce.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const view = new EditorView({
    doc: text,
    root,
    parent: root,
    extensions: [
      [lineNumbers(), highlightActiveLine(), history(), indentOnInput(), autocompletion(), theme],
      [xml({ elements }), syntaxHighlighting(colours), EditorView.lineWrapping, EditorState.readOnly.of(readOnly)],
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
    ],
  });
  view.focus();
  return {
    goTo(line: number) {
      const { doc } = view.state;
      view.dispatch({
        selection: { anchor: doc.line(Math.min(Math.max(line, 1), doc.lines)).from },
        scrollIntoView: true,
      });
      view.focus();
    },
    setText: (insert: string) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    destroy: () => view.destroy(),
  };
}
