/** The conversation. It lives in this page only, and the model's words are shown as plain text. */

import { useEffect, useRef, useState } from "react";
import { useDesigner } from "../editor/context";
import type { Document } from "../editor/editor";
import { messageOf } from "../http";
import { gettext } from "../i18n";
import { Frame } from "../panels/Frame";
import { Button, Findings, Problem } from "../ui/controls";
import { ApplyCard } from "./ApplyCard";
import type { Proposal } from "./proposal";

interface Answer {
  readonly text: string;
  readonly proposal: Proposal | null;
  /** Why its last proposal was not accepted. */
  readonly errors: readonly string[];
}

interface Turn extends Answer {
  readonly question: string;
  readonly asked: Document;
}

/** The server's limits. */
const [REMEMBERED, MOST_CHARACTERS] = [10, 8000];

function messagesOf({ question, text, proposal, errors }: Turn) {
  const note = proposal ? "[I made a proposal, which the user may not have applied.]" : errors.join("\n");
  const said = Array.from(`${text}\n${note}`).slice(0, MOST_CHARACTERS).join("").replaceAll("\0", "");
  return [
    { role: "user", text: question },
    { role: "assistant", text: said.trim() || "…" },
  ];
}

function Said({ turn: { text, proposal, errors, asked } }: { turn: Turn }) {
  return (
    <>
      {text && <p className="sd-said">{text}</p>}
      {errors.length > 0 && <p>{gettext("Its proposal did not pass the checks, so there is nothing to apply:")}</p>}
      <Findings findings={errors.map((message) => ({ level: "error", message }))} />
      {proposal && <ApplyCard proposal={proposal} asked={asked} />}
    </>
  );
}

export function Assistant() {
  const { editor, server } = useDesigner();
  const [turns, setTurns] = useState<readonly Turn[]>([]);
  const [draft, setDraft] = useState("");
  const [replyOnly, setReplyOnly] = useState(false);
  const [pending, setPending] = useState<{ question: string; stop: AbortController }>();
  const [problem, setProblem] = useState<string>();
  const log = useRef<HTMLDivElement>(null);
  useEffect(() => {
    log.current?.lastElementChild?.scrollIntoView({ block: "start" });
  }, [turns, pending]);

  async function send() {
    const [question, stop] = [draft.trim(), new AbortController()];
    if (!question || pending) return;
    const asked = (editor.state.shelved ?? editor.state).document;
    const messages = [...turns.slice(-REMEMBERED).flatMap(messagesOf), { role: "user", text: question }];
    setPending({ question, stop });
    setProblem(undefined);
    setDraft("");
    try {
      const body = { messages, xml: asked.xml, reply_only: replyOnly };
      setTurns([
        ...turns,
        { ...(await server.post<Answer>(server.urls.assistant ?? "", body, stop.signal)), question, asked },
      ]);
    } catch (error) {
      if (!stop.signal.aborted) setProblem(messageOf(error));
      setDraft((typed) => typed || question);
    }
    setPending(undefined);
  }

  const tools = (
    <Button look="plain" disabled={!turns.length || !!pending} onClick={() => setTurns([])}>
      {gettext("New chat")}
    </Button>
  );
  return (
    <>
      <Frame title={gettext("Assistant")} tools={tools}>
        {!turns.length && !pending && (
          <div className="sd-stack sd-quiet">
            <p>
              {gettext(
                "Describe a change, such as “Legal approves anything over 10,000”, or ask how the workflow works.",
              )}
            </p>
            <p>{gettext("You see each proposal before you apply it, and nothing is saved for you.")}</p>
            <p>
              {gettext("Your messages and this workflow are sent to the language model that your operator has chosen.")}
            </p>
          </div>
        )}
        <div ref={log} className="sd-chat" role="log" aria-label={gettext("Conversation")} tabIndex={0}>
          {turns.map((turn, at) => (
            <div key={at} className="sd-stack">
              <p className="sd-said" data-own>
                {turn.question}
              </p>
              <Said turn={turn} />
            </div>
          ))}
          {pending && (
            <div className="sd-stack">
              <p className="sd-said" data-own>
                {pending.question}
              </p>
              <progress aria-label={gettext("The assistant is working")} />
            </div>
          )}
        </div>
      </Frame>
      <form
        className="sd-composer sd-stack"
        onSubmit={(event) => {
          event.preventDefault();
          void send();
        }}
      >
        <Problem>{problem}</Problem>
        <textarea
          rows={3}
          maxLength={MOST_CHARACTERS}
          aria-label={gettext("Message")}
          placeholder={gettext("Describe a change, or ask a question")}
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            void send();
          }}
        />
        <div className="sd-inline">
          <label className="sd-grow">
            <input type="checkbox" checked={replyOnly} onChange={(event) => setReplyOnly(event.target.checked)} />
            {gettext("Reply only, propose nothing")}
          </label>
          {pending && <Button onClick={() => pending.stop.abort()}>{gettext("Stop")}</Button>}
          <Button type="submit" look="primary" disabled={!draft.trim() || !!pending}>
            {gettext("Send")}
          </Button>
        </div>
      </form>
    </>
  );
}
