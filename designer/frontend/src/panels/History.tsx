import { useCallback, useState } from "react";
import { useAnswer, useDesigner, useEditor } from "../editor/context";
import type { Page, Version } from "../editor/server";
import { messageOf } from "../http";
import { formatTime, gettext } from "../i18n";
import { Button, Problem } from "../ui/controls";
import { Frame } from "./Frame";

function Versions({ url }: { url: string }) {
  const { editor, server, notify } = useDesigner();
  const viewed = useEditor((state) => state.view?.title);
  const { value: page, error } = useAnswer(useCallback(() => server.get<Page<Version>>(url), [server, url]));
  const [more, setMore] = useState(false);

  function open(hash: string, title: string) {
    server.get<{ xml: string }>(`${server.urls.definition}/versions/${hash}`).then(
      ({ xml }) => editor.openView(xml, { title, hash }),
      (problem: unknown) => notify(messageOf(problem), "bad"),
    );
  }

  return (
    <>
      <Problem>{error}</Problem>
      {page?.results.map((version) => {
        const title = gettext("Version %(number)s", { number: version.number });
        const state = version.is_live
          ? gettext("Live")
          : version.is_draft
            ? gettext("Draft")
            : version.published_at && gettext("Was live");
        return (
          <button
            key={version.number}
            type="button"
            className="sd-version"
            aria-current={viewed === title}
            onClick={() => open(version.hash, title)}
          >
            <span>
              <strong>{title}</strong>{" "}
              {state && (
                <span className="sd-pill" data-tone={version.is_live ? "good" : version.is_draft ? "warn" : undefined}>
                  {state}
                </span>
              )}
            </span>
            <small>{[version.author, formatTime(version.created_at)].filter(Boolean).join(" · ")}</small>
            {version.notes}
          </button>
        );
      })}
      {page?.next &&
        (more ? (
          <Versions url={page.next} />
        ) : (
          <Button onClick={() => setMore(true)}>{gettext("Show older versions")}</Button>
        ))}
    </>
  );
}

export function History({ active }: { active: boolean }) {
  const { server, definition } = useDesigner();
  return (
    <Frame title={gettext("History")}>
      {!definition.hash && <p className="sd-none">{gettext("Each save will be listed here.")}</p>}
      {active && (
        <Versions
          key={[definition.draft?.number, definition.live?.number].join()}
          url={`${server.urls.definition}/versions`}
        />
      )}
    </Frame>
  );
}
