/** A step at which the simulated request waits, and what each person can do there. */

import { useState } from "react";
import { useRoot } from "../editor/context";
import { formatTime, gettext } from "../i18n";
import { create, get } from "../model/xml";
import { fieldsOf } from "../pane/variables";
import { Button, keepFocus, Problem } from "../ui/controls";
import { peopleAt, type Act, type Choice, type OpenStep, type Run, type Values } from "./run";
import { JsonBox, ValuesForm } from "./ValuesForm";

interface Props {
  run: Run;
  step: OpenStep;
  onAct: (act: Act) => void;
  onResult: (value: unknown) => void;
}

function Details({ run, choice, send }: { run: Run; choice: Choice; send: (more: Partial<Act>) => void }) {
  const declared = fieldsOf(useRoot());
  const [fields] = useState(() =>
    choice.edits.map(
      (name) => declared.find((each) => get(each, "Name") === name) ?? create("Field", { Name: name, Type: "Json" }),
    ),
  );
  const [comment, setComment] = useState("");
  const [edited, setEdited] = useState<Values>(run.context);
  const changed = choice.edits.filter((name) => edited[name] !== run.context[name]);
  return (
    <form
      className="sd-stack"
      onSubmit={(event) => {
        event.preventDefault();
        send({ comment, data: Object.fromEntries(changed.map((name) => [name, edited[name] ?? null])) });
      }}
    >
      <ValuesForm fields={fields} values={edited} onChange={setEdited} errors={run.refusal?.errors} />
      {choice.require_comment && (
        <label className="sd-field">
          {gettext("Comment")}
          <input required autoFocus value={comment} onChange={(event) => setComment(event.target.value)} />
        </label>
      )}
      <Button type="submit" look="primary">
        {gettext("Confirm: %(choice)s", { choice: choice.label })}
      </Button>
    </form>
  );
}

function Result({ onResult }: Pick<Props, "onResult">) {
  const [value, setValue] = useState<unknown>();
  return (
    <>
      <label className="sd-field">
        {gettext("What the action returns, as JSON")}
        <JsonBox value={value} onChange={setValue} />
      </label>
      <Button disabled={value === undefined} onClick={() => onResult(value)}>
        {gettext("Go on with this result")}
      </Button>
    </>
  );
}

export function Waiting({ run, step, onAct, onResult }: Props) {
  const [chosen, setChosen] = useState<{ user: string; choice: Choice }>();
  function send(by: string, { type, label }: Choice, more?: Partial<Act>) {
    keepFocus();
    onAct({ type, by, node: step.node, ...(type === "Transition" && { label }), ...more });
  }
  return (
    <div className="sd-waiting sd-stack" role="group" aria-label={step.title}>
      <p>
        <strong>{step.title}</strong>
        <small>
          {[peopleAt(step), step.due_at && gettext("due %(time)s", { time: formatTime(step.due_at) })]
            .filter(Boolean)
            .join(" · ")}
        </small>
      </p>
      {step.needs_result ? <p>{step.problems.join(" ")}</p> : <Problem>{step.problems.join(" ")}</Problem>}
      {step.actors.map(({ user, name, choices }) => (
        <div key={user} className="sd-stack" role="group" aria-label={gettext("As %(name)s", { name })}>
          <small>{gettext("As %(name)s", { name })}</small>
          <div className="sd-inline">
            {choices.map((choice, at) => (
              <Button
                key={at}
                look={choice.type === "Approve" ? "primary" : undefined}
                onClick={() =>
                  choice.require_comment || choice.edits.length ? setChosen({ user, choice }) : send(user, choice)
                }
              >
                {choice.label}
              </Button>
            ))}
          </div>
          {chosen?.user === user && (
            <Details
              key={chosen.choice.label}
              run={run}
              choice={chosen.choice}
              send={(more) => send(user, chosen.choice, more)}
            />
          )}
        </div>
      ))}
      {step.needs_result && <Result onResult={onResult} />}
    </div>
  );
}
