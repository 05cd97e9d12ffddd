import { describeTransition } from "../drawing/parts";
import { useDesigner, useEditor, useRoot } from "../editor/context";
import type { Finding } from "../editor/editor";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import { Findings } from "../ui/controls";
import { Frame } from "./Frame";

/** Every finding, errors first. Choosing one selects what it is about. */
export function FindingList({ onPick }: { onPick?: () => void }) {
  const [{ editor, openPanel, showExample }, graph] = [useDesigner(), graphOf(useRoot())];
  const findings = useEditor((state) => state.findings) ?? [];
  function place({ about = 0 }: Finding) {
    const transition = graph.transition.get(about);
    return transition ? describeTransition(transition) : (graph.node.get(about)?.title ?? gettext("Workflow"));
  }
  function pick({ about }: Finding) {
    if (about) editor.show(about);
    else editor.select([]);
    openPanel("properties");
    onPick?.();
  }
  function simulate(finding: Finding) {
    showExample(finding);
    onPick?.();
  }
  return (
    <Findings
      findings={findings.toSorted((a, b) => a.level.localeCompare(b.level))}
      place={place}
      onPick={pick}
      onExample={simulate}
    />
  );
}

export function Problems() {
  const [count, viewing] = [useEditor((state) => state.findings?.length), useEditor((state) => !!state.view)];
  const note = viewing
    ? gettext("Only the working copy is checked.")
    : count === 0
      ? gettext("No problems found.")
      : gettext("Checking…");
  return <Frame title={gettext("Problems")}>{count ? <FindingList /> : <p className="sd-none">{note}</p>}</Frame>;
}
