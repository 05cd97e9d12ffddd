/** A graph as JSON: an instance's `/preview`, or one that a page supplies. */

import type { Mark, Marks } from "../drawing/marks";
import { fetchJson, messageOf } from "../http";
import { gettext, ngettext } from "../i18n";
import { graphOf } from "../model/graph";
import { tryParse, XmlError } from "../model/parse";
import { create, get, type Element } from "../model/xml";

type Maybe<T> = T | null | undefined;

export interface PictureNode {
  key: string;
  type?: string;
  label?: string;
  x?: Maybe<number>;
  y?: Maybe<number>;
  width?: Maybe<number>;
  height?: Maybe<number>;
  status?: string;
  visits?: number;
  context?: Maybe<Record<string, unknown>>;
  heat?: Maybe<number>;
  caption?: Maybe<string>;
}

interface PictureEdge {
  from: string;
  to: string;
  label?: string;
  expression?: Maybe<string>;
  label_x?: Maybe<number>;
  label_y?: Maybe<number>;
  from_side?: Maybe<string>;
  to_side?: Maybe<string>;
  taken?: number;
}

export interface Picture {
  /** Drawn in place of the nodes' and edges' own description, for those who may read it. */
  xml?: Maybe<string>;
  nodes: PictureNode[];
  edges?: PictureEdge[];
  /** The rest is an instance's. */
  id?: string;
  definition?: number;
  version?: number;
  status?: string;
  flow_status?: Maybe<string>;
  open?: string[];
  transitions?: { node: string; label: string; to: string }[];
}

export function documentOf({ xml, nodes, edges = [] }: Picture): Element {
  const parsed = xml ? tryParse(xml) : undefined;
  if (parsed && !(parsed instanceof XmlError)) return parsed;
  const make = (tag: string, values: Record<string, Maybe<string | number>>) =>
    create(tag, Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value ?? null])));
  const shapes = nodes.map(({ key, type, label, x, y, width, height }) =>
    make("Node", { Key: key, Type: type, Label: label, X: x, Y: y, Width: width, Height: height }),
  );
  const lines = edges.map((edge) =>
    make("Transition", {
      From: edge.from,
      To: edge.to,
      Label: edge.label,
      Expression: edge.expression,
      LabelX: edge.label_x,
      LabelY: edge.label_y,
      FromSide: edge.from_side,
      ToSide: edge.to_side,
    }),
  );
  return create("Workflow", {}, create("Nodes", {}, ...shapes), create("Transitions", {}, ...lines));
}

export function progressOf(status: string | undefined): Mark {
  switch (status) {
    case undefined:
      return {};
    case "Active":
      return { tone: "accent", note: gettext("Waiting here"), badge: gettext("Now") };
    case "Completed":
      return { tone: "good", note: gettext("Passed"), badge: "✓" };
    case "Failed":
      return { tone: "bad", note: gettext("Failed"), badge: "!" };
    case "Cancelled":
      return { tone: "warn", note: gettext("Cancelled"), badge: "✕" };
    case "Skipped":
      return { tone: "faded", note: gettext("Skipped") };
    default:
      return { tone: "faded", note: gettext("Not reached") };
  }
}

export function marksOf(picture: Picture, root: Element): Marks {
  const identity = (...parts: string[]) => JSON.stringify(parts);
  const taken = new Map(picture.edges?.map((edge) => [identity(edge.from, edge.to, edge.label ?? ""), edge.taken]));
  const open = new Set(picture.transitions?.map((each) => identity(each.node, each.to, each.label)));
  return {
    nodes: picture.nodes.map(({ key, status, visits = 0, heat, caption }) => {
      const mark = {
        ...progressOf(status),
        heat: heat ?? undefined,
        caption: caption ?? (picture.xml ? undefined : ""),
      };
      return [key, visits > 1 ? { ...mark, badge: `${mark.badge ?? ""} ×${visits}` } : mark];
    }),
    transitions: graphOf(root).transitions.map(({ element, index, name }) => {
      const ends = [get(element, "From"), get(element, "To")];
      const count = taken.get(identity(...ends, get(element, "Label")));
      if (open.has(identity(...ends, name))) return [index, { tone: "accent", note: gettext("You can take this now") }];
      if (count) return [index, { tone: "good", note: ngettext("Taken once", "Taken %(count)s times", count) }];
      return [index, count === 0 ? { tone: "faded" } : {}];
    }),
  };
}

/** Fetches an instance's picture now and whenever a live event says that it changed. Returns how to stop. */
export function follow(url: string, show: (picture: Picture) => void, fail: (message: string) => void): () => void {
  let [id, turn, timer] = [undefined as string | undefined, 0, 0];
  function load() {
    const mine = ++turn;
    fetchJson<Picture>(url).then(
      (picture) => {
        id = picture.id;
        if (mine === turn) show(picture);
      },
      (error: unknown) => {
        if (mine === turn) fail(messageOf(error));
      },
    );
  }
  function hear(event: Event) {
    const { type, instance } = (event as CustomEvent<{ type?: string; instance?: string }>).detail;
    if (type !== "Reconnected" && id && instance !== id) return;
    // One call sends several events.
    timer ||= window.setTimeout(() => {
      timer = 0;
      load();
    }, 100);
  }
  load();
  document.addEventListener("signoff:live", hear);
  return () => {
    turn++;
    clearTimeout(timer);
    document.removeEventListener("signoff:live", hear);
  };
}
