/** The canvas against the live version or any other, as a list and as marks. */

import { useCallback, useMemo, useState } from "react";
import { useAnswer, useDesigner, useEditor, useMarks } from "../editor/context";
import type { View } from "../editor/editor";
import type { Page, Version } from "../editor/server";
import { messageOf } from "../http";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import { parseWorkflow } from "../model/parse";
import { Frame } from "../panels/Frame";
import { Button, Problem, Section } from "../ui/controls";
import { Backtest } from "./Backtest";
import { ChangeList } from "./ChangeList";
import { edgeKey, keyOf, marksOf, showTogether, type Change, type Diff } from "./diff";

const [PAUSE, OLDER] = [250, "older"];

export function useDiff(xml: string, base: Version | null | undefined) {
  const { server } = useDesigner();
  const ask = useCallback(
    () => server.post<Diff>(`${server.urls.definition}/diff`, { xml, base: base?.number }),
    [server, xml, base],
  );
  return useAnswer(base ? ask : undefined, PAUSE);
}

function BasePicker({ base, onPick }: { base: Version; onPick: (version: Version) => void }) {
  const { server, definition } = useDesigner();
  const [pages, setPages] = useState(1);
  const { value } = useAnswer(
    useCallback(async () => {
      const versions = [definition.draft, definition.live].filter((each) => !!each);
      let next: Page<Version>["next"] = `${server.urls.definition}/versions`;
      for (let page = 0; next && page < pages; page++) {
        const found: Page<Version> = await server.get(next);
        versions.push(...found.results);
        next = found.next;
      }
      return { versions, more: !!next };
    }, [server, definition, pages]),
  );
  const known = new Map([base, ...(value?.versions ?? [])].map((each) => [String(each.number), each]));
  function choose(number: string) {
    const version = known.get(number);
    if (version) onPick(version);
    else setPages(pages + 1);
  }
  return (
    <label className="sd-field">
      {gettext("Compare with")}
      <select value={base.number} onChange={(event) => choose(event.target.value)}>
        {[...known.values()]
          .sort((a, b) => b.number - a.number)
          .map(({ number, is_live, notes }) => (
            <option key={number} value={number}>
              {[gettext("Version %(number)s", { number }), is_live && gettext("Live"), notes.slice(0, 40)]
                .filter(Boolean)
                .join(" · ")}
            </option>
          ))}
        {value?.more && <option value={OLDER}>{gettext("Show older versions")}</option>}
      </select>
    </label>
  );
}

export function Changes({ active }: { active: boolean }) {
  const { editor, server, definition, notify } = useDesigner();
  const [picked, setPicked] = useState<Version>();
  const [own, setOwn] = useState<View>();
  const together = useEditor(({ view }) => !!view && view === own);
  const { xml, root } = useEditor((state) => state.view?.of ?? state.document);
  const base = picked ?? definition.live ?? definition.draft;
  const { value: diff, error, current } = useDiff(xml, active ? base : undefined);
  useMarks(
    "changes",
    useMemo(() => (active && diff ? marksOf(diff, root) : undefined), [active, diff, root]),
  );

  async function showRemoved(found: Diff, { hash, number }: Version) {
    const of = editor.state.view?.of ?? editor.state.document;
    const old = await server.get<{ xml: string }>(`${server.urls.definition}/versions/${hash}`);
    const view = { title: gettext("Changes since version %(number)s", { number }), of };
    setOwn(view);
    showTogether(editor, found, parseWorkflow(old.xml), of.root, view);
  }

  function reveal({ node, edge }: Change) {
    const graph = graphOf(editor.root);
    const found = edge ? graph.transitions.find((each) => keyOf(each) === edgeKey(edge)) : graph.byKey.get(node ?? "");
    if (found) editor.show(found.id);
  }

  function pick(version: Version) {
    if (together) editor.closeView();
    setPicked(version);
  }

  const removes = diff?.changes.some(({ whole, kind }) => whole && kind === "removed");
  return (
    <Frame title={gettext("Changes")}>
      {base ? (
        <BasePicker base={base} onPick={pick} />
      ) : (
        <p className="sd-none">{gettext("There is no version to compare with yet.")}</p>
      )}
      <Problem>{error}</Problem>
      {base && diff && (
        <Section
          title={gettext("On the canvas, compared with version %(number)s", { number: base.number })}
          busy={!current}
        >
          <ChangeList changes={diff.changes} onPick={reveal} />
          {removes && !together && (
            <Button
              icon="eye"
              disabled={!current}
              onClick={() =>
                void showRemoved(diff, base).catch((problem: unknown) => notify(messageOf(problem), "bad"))
              }
            >
              {gettext("Draw what was removed")}
            </Button>
          )}
        </Section>
      )}
      <Backtest xml={xml} />
    </Frame>
  );
}
