import type { Mark } from "../drawing/marks";
import { messageOf } from "../http";
import { graphOf } from "../model/graph";
import type { Document, Editor, Finding } from "./editor";
import type { Server } from "./server";

const PAUSE = 350;

/** The server's advice may be to type a tag, which is of no use on the canvas. */
const withoutXml = (message: string) => message.replace(/(?<=\.) [^.]*<\w+ \w+=.*/, "").replace(/<(\w+)>/g, "$1");

/** Has the server check the working copy as it changes, one call at a time. */
export function keepChecking(editor: Editor, server: Server): void {
  let [checked, busy] = [undefined as Document | undefined, false];

  async function check(document: Document): Promise<Finding[]> {
    const graph = graphOf(document.root);
    try {
      return (await server.validate(document.xml)).map(({ line, level, message, node, transition, example }) => {
        const about = transition === null ? graph.byKey.get(node) : graph.transitions[transition];
        return { line, level, message: document.broken ? message : withoutXml(message), about: about?.id, example };
      });
    } catch (error) {
      return [{ line: 1, level: "warning", message: messageOf(error) }];
    }
  }

  const working = () => (editor.state.view ? undefined : editor.state.document);

  async function catchUp() {
    busy = true;
    while (working() !== checked || (checked && !editor.state.findings)) {
      await new Promise((done) => setTimeout(done, checked ? PAUSE : 0));
      checked = working();
      const findings = checked && (await check(checked));
      if (findings && working()) editor.setFindings(findings);
    }
    busy = false;
  }

  editor.subscribe(() => busy || void catchUp());
  void catchUp();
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
