/** How past requests would have gone on this XML. */

import { useEffect, useState } from "react";
import { useDesigner } from "../editor/context";
import { messageOf } from "../http";
import { gettext } from "../i18n";
import { Button, Problem, Section } from "../ui/controls";

interface Report {
  readonly id: string;
  readonly status: "running" | "done" | "failed";
  readonly done: number;
  readonly total: number;
  readonly summary: string;
  readonly error: string | null;
  readonly groups: readonly {
    text: string;
    examples: readonly { instance: string; before: string[]; after: string[]; detail: string }[];
  }[];
}

const [RECENT, POLL] = [1000, 1000];
const RIGHTS = ["view", "manage", "audit"];

function Groups({ groups }: Pick<Report, "groups">) {
  const { server } = useDesigner();
  return groups.map(({ text, examples }) => (
    <details key={text} className="sd-group">
      <summary>{text}</summary>
      {examples.map(({ instance, before, after, detail }) => (
        <div key={instance}>
          <p>{gettext("Before: %(steps)s", { steps: before.join(" → ") })}</p>
          <p>{gettext("Now: %(steps)s", { steps: after.join(" → ") })}</p>
          {detail && <p>{detail}</p>}
          <a href={server.urls.designer + "?instance=" + instance} target="_blank">
            {gettext("Open this request")}
          </a>
        </div>
      ))}
    </details>
  ));
}

export function Backtest({ xml }: { xml: string }) {
  const { server, definition } = useDesigner();
  const [asked, setAsked] = useState<{ xml: string; last?: number; live?: string }>();
  const [answer, setAnswer] = useState<{ to: unknown; report?: Report; error?: string }>();

  useEffect(() => {
    if (!asked) return;
    const stop = new AbortController();
    async function follow(body: object) {
      let report = await server.post<Report>(`${server.urls.definition}/backtest`, body);
      while (!stop.signal.aborted) {
        setAnswer({ to: asked, report });
        if (report.status !== "running") return;
        await new Promise((done) => setTimeout(done, POLL));
        report = await server.get<Report>(`${server.urls.definition}/backtests/${report.id}`);
      }
    }
    follow({ xml: asked.xml, last: asked.last }).catch((error: unknown) => {
      if (!stop.signal.aborted) setAnswer({ to: asked, error: messageOf(error) });
    });
    return () => stop.abort();
  }, [server, asked]);

  const live = definition.live?.hash;
  if (!live || !RIGHTS.some((right) => definition.rights.includes(right))) return null;
  const { report, error } = answer && answer.to === asked ? answer : {};
  const running = !!asked && !error && (!report || report.status === "running");
  const outdated = !!asked && (asked.xml !== xml || asked.live !== live);
  return (
    <Section title={gettext("Past requests")}>
      {!asked && (
        <p className="sd-quiet">{gettext("See which of them would have gone another way than on the live version.")}</p>
      )}
      {outdated && <p className="sd-note">{gettext("The workflow has changed since this test. Run it again.")}</p>}
      {running && <progress aria-label={gettext("Requests tested")} max={report?.total} value={report?.done} />}
      <p role="status" hidden={!report}>
        {report?.status === "running" ? (
          gettext("%(done)s of %(total)s tested…", { done: report.done, total: report.total })
        ) : (
          <strong>{report?.status === "done" && report.summary}</strong>
        )}
      </p>
      <Problem>{error ?? report?.error}</Problem>
      {report && <Groups groups={report.groups} />}
      <div className="sd-inline">
        <Button disabled={running && !outdated} onClick={() => setAsked({ xml, live, last: RECENT })}>
          {gettext("Test the last 1,000")}
        </Button>
        <Button disabled={running && !outdated} onClick={() => setAsked({ xml, live })}>
          {gettext("Test all")}
        </Button>
      </div>
    </Section>
  );
}
