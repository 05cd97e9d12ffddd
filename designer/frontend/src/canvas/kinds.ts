import { gettext } from "../i18n";
import type { Language } from "../editor/server";
import type { Kind } from "../model/edits";

export interface Offer extends Kind {
  readonly help: string;
}

/** What can be added, in groups. Each registered action type has its own entry. */
export function offers(language: Language, withStart: boolean): { title: string; kinds: Offer[] }[] {
  const start: Offer[] = withStart ? [{ type: "Start", help: gettext("Where every request begins.") }] : [];
  return [
    {
      title: gettext("People"),
      kinds: [
        { type: "Approval", help: gettext("Asks people to approve or reject.") },
        { type: "Standard", help: gettext("Gives someone a job to do.") },
      ],
    },
    {
      title: gettext("Flow"),
      kinds: [
        ...start,
        { type: "Decision", help: gettext("Chooses one path by a condition.") },
        { type: "End", help: gettext("Completes the request.") },
        { type: "Delay", help: gettext("Waits for a while, or until a date.") },
        { type: "Fork", help: gettext("Starts several paths at once.") },
        { type: "Join", help: gettext("Waits for the paths of a Fork.") },
      ],
    },
    {
      title: gettext("Actions"),
      kinds: language.actions
        .map(({ name, help }): Offer => ({ type: "Action", action: name, help }))
        .sort(
          (a, b) =>
            Number(b.action === "SendEmail") - Number(a.action === "SendEmail") ||
            (a.action ?? "").localeCompare(b.action ?? ""),
        ),
    },
  ];
}
