/** The open document and all that is known about it. Components read it through `useEditor`. */

import { draw, type Drawing } from "../drawing/drawing";
import { attach, type Mark, type Marks } from "../drawing/marks";
import { keepLayout } from "../model/edits";
import { graphOf } from "../model/graph";
import { parseWorkflow, tryParse, XmlError } from "../model/parse";
import { create, write, type Element } from "../model/xml";
import type { Script } from "../simulator/run";

export interface Document {
  readonly xml: string;
  readonly root: Element;
  /** Why the XML cannot be drawn, if it cannot. `root` is empty then. */
  readonly broken?: string;
}

export interface Step {
  readonly name: string;
  readonly document: Document;
}

export interface Finding {
  readonly line: number;
  readonly level: "error" | "warning";
  readonly message: string;
  /** The id of the node or transition that it is about. */
  readonly about?: number;
  /** A run that shows it in the simulator. */
  readonly example?: Script | null;
}

/** Something other than the working copy: an old version, or a request. */
export interface View {
  readonly title: string;
  /** The version's hash, if it can be restored. */
  readonly hash?: string;
  /** For a picture of changes, which is no workflow itself: what to check and simulate in its place. */
  readonly of?: Document;
}

interface Stack {
  readonly document: Document;
  readonly past: readonly Step[];
  readonly future: readonly Step[];
}

export interface State extends Stack {
  readonly drawing: Drawing;
  /** Element ids. */
  readonly selection: ReadonlySet<number>;
  /** Undefined until the server has answered. */
  readonly findings?: readonly Finding[];
  readonly marks: ReadonlyMap<string, ReadonlyMap<number, Mark>>;
  /** The working copy as it was last loaded or saved. */
  readonly saved: Document;
  readonly view?: View;
  /** The working copy, while `view` is shown. */
  readonly shelved?: Stack;
  /** A new object asks the canvas to bring these elements, or with none the whole drawing, into sight. */
  readonly reveal: { readonly ids: readonly number[]; readonly onlyIfLost?: boolean };
}

const MOST_STEPS = 200;

function read(xml: string): Document {
  const root = tryParse(xml);
  return root instanceof XmlError ? { xml, root: create("Workflow"), broken: root.message } : { xml, root };
}

export class Editor {
  state: State;
  private readonly listeners = new Set<() => void>();
  private settled: Drawing;
  private run: string | undefined;

  constructor(
    xml: string,
    private readonly mayChange: boolean,
  ) {
    const document = read(xml);
    this.settled = draw(document.root);
    this.state = {
      document,
      saved: document,
      drawing: this.settled,
      past: [],
      future: [],
      selection: new Set(),
      marks: new Map(),
      reveal: { ids: [] },
    };
  }

  subscribe = (listener: () => void) => {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  };

  get root(): Element {
    return this.state.document.root;
  }

  /** The text on the canvas, saved or not. */
  get xml(): string {
    return this.state.document.xml;
  }

  get readOnly(): boolean {
    return !this.mayChange || !!this.state.view;
  }

  /** Whether the canvas and the pane take edits. XML that cannot be drawn can only be replaced. */
  get editable(): boolean {
    return !this.readOnly && !this.state.document.broken;
  }

  get unsaved(): boolean {
    return (this.state.shelved ?? this.state).document.xml !== this.state.saved.xml;
  }

  /**
   * One undo step. Edits in a row with the same `run` are one too, and each is made to the document as it was before
   * the first, so that nothing typed on the way (a label that passes through another's name) leaves a trace.
   */
  edit(name: string, change: (root: Element) => Element, run?: string): void {
    if (!this.editable) return;
    const { past, document } = this.state;
    const begun = run !== undefined && run === this.run ? past.at(-1) : undefined;
    const from = begun?.document ?? document;
    const root = change(from.root);
    const xml = root === from.root ? from.xml : write(root);
    if (xml !== from.xml) {
      this.advance({ name, document: from }, { xml, root }, begun ? past.slice(0, -1) : past);
      this.run = run;
    } else this.load({ document: from, past: begun ? past.slice(0, -1) : past, future: this.state.future });
  }

  endRun(): void {
    this.run = undefined;
  }

  /** Shows a frame of a drag. `edit` makes it count; without a document, it is called off. */
  preview(root?: Element): void {
    this.change({ drawing: root ? draw(root, this.settled, true) : this.settled });
  }

  /** Replaces the document as one undo step, and says whether it could. `layout: "keep"` throws on broken XML. */
  replace(name: string, xml: string, layout: "keep" | "load" = "load"): boolean {
    if (this.readOnly) return false;
    const { document, past } = this.state;
    const text = layout === "keep" ? write(keepLayout(document.root, parseWorkflow(xml))) : xml;
    if (text !== document.xml) this.advance({ name, document }, read(text), past);
    this.show();
    return true;
  }

  undo(): void {
    const { document, past, future } = this.state;
    const step = past.at(-1);
    if (step)
      this.travel({ document: step.document, past: past.slice(0, -1), future: [...future, { ...step, document }] });
  }

  redo(): void {
    const { document, past, future } = this.state;
    const step = future.at(-1);
    if (step)
      this.travel({ document: step.document, past: [...past, { ...step, document }], future: future.slice(0, -1) });
  }

  /** Shows other XML, read-only and with a stack of its own. The working copy waits for `closeView`. */
  openView(xml: string, view: View): void {
    const { document, past, future, shelved = { document, past, future } } = this.state;
    this.load(
      { document: read(xml), past: [], future: [] },
      { view, shelved, findings: undefined, reveal: { ids: [] } },
    );
  }

  closeView(): void {
    const { shelved } = this.state;
    if (shelved) this.load(shelved, { view: undefined, shelved: undefined, findings: undefined, reveal: { ids: [] } });
  }

  /** Starts afresh from what the server holds. */
  reset(xml: string): void {
    const document = read(xml);
    const rest = { saved: document, view: undefined, shelved: undefined, findings: undefined, reveal: { ids: [] } };
    this.load({ document, past: [], future: [] }, rest);
  }

  /** Records what the server now holds. */
  setSaved(xml: string): void {
    this.endRun();
    this.change({ saved: read(xml) });
  }

  select(ids: Iterable<number>): void {
    this.endRun();
    this.change({ selection: new Set(ids) });
  }

  /** Selects elements and brings them into sight. With none, fits the whole drawing. */
  show(...ids: number[]): void {
    if (ids.length) this.select(ids);
    this.change({ reveal: { ids } });
  }

  /** Sets the marks of one source, such as a panel. Without marks, clears them. The latest source is on top. */
  mark(source: string, marks?: Marks): void {
    const all = new Map(this.state.marks);
    all.delete(source);
    if (marks) all.set(source, attach(graphOf(this.root), marks));
    this.change({ marks: all });
  }

  setFindings(findings: readonly Finding[]): void {
    this.change({ findings });
  }

  private travel(stack: Stack): void {
    this.load(stack, { reveal: { ids: [], onlyIfLost: true } });
  }

  private advance(step: Step, document: Document, past: readonly Step[]): void {
    this.load({ document, past: [...past, step].slice(-MOST_STEPS), future: [] });
  }

  private load(stack: Stack, rest: Partial<State> = {}): void {
    this.endRun();
    const drawing = stack.document === this.state.document ? this.settled : draw(stack.document.root, this.settled);
    const graph = graphOf(stack.document.root);
    const selection = new Set([...this.state.selection].filter((id) => graph.node.has(id) || graph.transition.has(id)));
    this.settled = drawing;
    this.change({ ...stack, drawing, selection, ...rest });
  }

  private change(changes: Partial<State>): void {
    this.state = { ...this.state, ...changes };
    for (const listener of this.listeners) listener();
  }
}
