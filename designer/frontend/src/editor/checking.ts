import type { Mark } from "../drawing/marks";
import { messageOf } from "../http";
import { graphOf } from "../model/graph";
import type { Document, Editor, Finding } from "./editor";
import type { Server } from "./server";

const PAUSE = 350;

/** Has the server check the working copy after each pause in editing. */
export function keepChecking(editor: Editor, server: Server): void {
  let [asked, timer] = [undefined as Document | undefined, 0];

  async function check(document: Document) {
    const graph = graphOf(document.root);
    const findings: Finding[] = await server.validate(document.xml).then(
      (found) =>
        found.map(({ line, level, message, node, transition }) => {
          const about = transition === null ? graph.byKey.get(node) : graph.transitions[transition];
          return { line, level, message, about: about?.id };
        }),
      (error: unknown) => [{ line: 1, level: "warning", message: messageOf(error) }],
    );
    if (asked === document) editor.setFindings(findings);
  }

  function notice() {
    const document = editor.state.view ? undefined : editor.state.document;
    if (document === asked) return;
    clearTimeout(timer);
    if (document) timer = window.setTimeout(() => void check(document), asked ? PAUSE : 0);
    asked = document;
  }

  editor.subscribe(notice);
  notice();
}

export const errorsIn = <T extends Pick<Finding, "level">>(findings: readonly T[] = []) =>
  findings.filter((each) => each.level === "error");

export function marksFor(findings: readonly Finding[] = []): Map<number, Mark> {
  const groups = new Map<number, Finding[]>();
  for (const each of findings) if (each.about) groups.set(each.about, [...(groups.get(each.about) ?? []), each]);
  return new Map(
    [...groups].map(([id, group]) => {
      const note = group.map((each) => each.message).join("\n");
      return [id, { tone: errorsIn(group).length ? "bad" : "warn", badge: String(group.length), note }];
    }),
  );
}
