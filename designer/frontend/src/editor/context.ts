import { createContext, useContext, useEffect, useState, useSyncExternalStore } from "react";
import type { Marks } from "../drawing/marks";
import { messageOf } from "../http";
import type { Editor, Finding, State } from "./editor";
import type { Definition, Language, Pickers, Server } from "./server";

/** What every part of the designer, and every side panel, works with. */
export interface Designer {
  readonly editor: Editor;
  readonly server: Server;
  readonly language: Language;
  readonly pickers: Pickers;
  /** As the server last gave it. */
  readonly definition: Definition;
  /** Says something briefly, at the foot of the canvas. */
  readonly notify: (message: string, tone?: "good" | "bad") => void;
  readonly openPanel: (id: string) => void;
  /** The finding whose example the simulator plays. `turn` counts up, so that the same one can be opened afresh. */
  readonly example?: { readonly finding: Finding; readonly turn: number };
  /** Without a finding, leaves the example. */
  readonly showExample: (finding?: Finding) => void;
}

export const DesignerContext = createContext<Designer | null>(null);

export function useDesigner(): Designer {
  const designer = useContext(DesignerContext);
  if (!designer) throw new Error("This component must stand inside the designer.");
  return designer;
}

/** Renders again when what `pick` gives has changed, so it must give the same object for the same state. */
export function useEditor<T>(pick: (state: State, editor: Editor) => T): T {
  const { editor } = useDesigner();
  return useSyncExternalStore(editor.subscribe, () => pick(editor.state, editor));
}

export const useEditable = () => useEditor((_state, editor) => editor.editable);
export const useRoot = () => useEditor((state) => state.document.root);

/** Keeps these marks on the canvas. Pass a memoised value. */
export function useMarks(source: string, marks: Marks | undefined): void {
  const { editor } = useDesigner();
  const borrowed = useEditor(({ view }) => !!view?.of);
  useEffect(() => {
    if (!marks || borrowed) return;
    editor.mark(source, marks);
    return () => editor.mark(source);
  }, [editor, source, marks, borrowed]);
}

export interface Answer<T> {
  readonly value?: T;
  readonly error?: string;
  /** Whether it answers the present question rather than an earlier one. */
  readonly current: boolean;
}

/** Asks once the question has stayed the same for `delay` milliseconds. Pass a memoised function. */
export function useAnswer<T>(ask: (() => Promise<T>) | undefined, delay = 0): Answer<T> {
  const [last, setLast] = useState<{ ask?: unknown; value?: T; error?: string }>({ ask: null });
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(() => {
      ask?.().then(
        (value) => wanted && setLast({ ask, value }),
        (error: unknown) => wanted && setLast({ ask, error: messageOf(error) }),
      );
    }, delay);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [ask, delay]);
  return { value: last.value, error: last.error, current: last.ask === ask };
}
