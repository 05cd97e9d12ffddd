import { gettext } from "./i18n";

/** A problem document from the server, or no answer at all. Its message can be shown as it is. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Keeps a number that a float would change, such as an amount, as the text that the server sent. */
function exact(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && context?.source && context.source.length > 15 ? context.source : value;
}

export async function fetchJson<T>(url: string, options?: RequestInit): Promise<T> {
  let response: Response, body: unknown;
  try {
    response = await fetch(url, options);
    body = JSON.parse(await response.text(), exact);
  } catch {
    throw new Refusal("unreachable", gettext("The server did not answer. Check your connection and try again."));
  }
  if (response.ok) return body as T;
  if (response.status === 401) {
    throw new Refusal(
      "signed_out",
      gettext("You have been signed out. Sign in again in another tab, then try again here."),
    );
  }
  const { code, detail } = body as { code: string; detail: string };
  throw new Refusal(code, detail);
}
