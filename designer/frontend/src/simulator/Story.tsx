/** What has happened in a run, with each condition's answer in its place, and what would follow. */

import { useRoot } from "../editor/context";
import { gettext } from "../i18n";
import { graphOf } from "../model/graph";
import { Section } from "../ui/controls";
import { answerOf, peopleAt, type Happening, type Run } from "./run";

const MOST_LINES = 200;

function tell({ type, node, actor, label, decision, error }: Happening, title: (key: string) => string) {
  const values = { step: title(node), who: actor ?? "", label: label ?? "" };
  switch (type) {
    case "started":
      return gettext("%(who)s starts the request.", values);
    case "decided":
      return decision === "Approve"
        ? gettext("%(who)s approves at %(step)s.", values)
        : gettext("%(who)s rejects at %(step)s.", values);
    case "transitioned":
      return gettext("%(who)s chooses %(label)s at %(step)s.", values);
    case "carried_over":
      return gettext("An earlier approval counts at %(step)s.", values);
    case "gate_skipped":
      return gettext("%(step)s is skipped.", values);
    case "values_changed":
      return gettext("Values are changed.");
    case "reassigned":
      return gettext("A task at %(step)s is passed on.", values);
    case "reminded":
      return gettext("A reminder goes out at %(step)s.", values);
    case "breached":
      return gettext("%(step)s is overdue.", values);
    case "escalated":
      return gettext("%(step)s is escalated.", values);
    case "failed":
      return error;
    default:
      return undefined;
  }
}

export function Story({ run }: { run: Run }) {
  const { byKey } = graphOf(useRoot());
  const title = (key: string) => byKey.get(key)?.title ?? key;
  const happened = run.events.map((event, position) => ({
    position,
    line: event.type === "moved" ? <strong>{title(event.to ?? "")}</strong> : tell(event, title),
  }));
  const asked = run.guards.map(({ position, expression, result }) => ({
    position,
    line: (
      <>
        <code>{expression}</code>{" "}
        <span className="sd-pill" data-tone={result ? "good" : undefined}>
          {answerOf(result)}
        </span>
      </>
    ),
  }));
  const lines = [...asked, ...happened].filter(({ line }) => line).sort((a, b) => a.position - b.position);
  const { steps = [], stops: all = [], end } = (run.open.length ? run.route : null) ?? {};
  // An open step tells of its own problems.
  const stops = all.filter(({ message }) => !run.open.some(({ problems }) => problems.includes(message)));
  const later = steps.filter((step) => !step.current);
  return (
    <>
      {(later.length > 0 || stops.length > 0 || end) && (
        <Section title={gettext("If everybody approves")}>
          <ol className="sd-story">
            {later.map((step, at) => (
              <li key={at}>
                <strong>{step.title}</strong>{" "}
                <small>{[peopleAt(step), ...step.problems].filter(Boolean).join(" · ")}</small>
              </li>
            ))}
            {stops.map(({ node, message }) => (
              <li key={node}>{message}</li>
            ))}
            {end && (
              <li>
                <strong>{end.title}</strong>
              </li>
            )}
          </ol>
        </Section>
      )}
      <Section title={gettext("So far")}>
        <ol className="sd-story">
          {lines.length > MOST_LINES && <li>…</li>}
          {lines.slice(-MOST_LINES).map(({ line }, at) => (
            <li key={at}>{line}</li>
          ))}
        </ol>
      </Section>
    </>
  );
}
