/** What the server says, and how to ask it. */

import { fetchJson } from "../http";
import type { Script } from "../simulator/run";

export interface Version {
  readonly number: number;
  readonly hash: string;
  readonly notes: string;
  readonly author: string | null;
  readonly created_at: string;
  readonly published_at: string | null;
  readonly is_live: boolean;
  readonly is_draft: boolean;
}

export interface Definition {
  readonly id: number;
  readonly name: string;
  readonly label: string;
  readonly entity_type: string;
  readonly category: string;
  readonly xml: string;
  /** Empty before the first version; `xml` is an example then. */
  readonly hash: string;
  readonly draft: Version | null;
  readonly live: Version | null;
  readonly rights: readonly string[];
}

export interface ServerFinding {
  readonly line: number;
  readonly level: "error" | "warning";
  readonly message: string;
  readonly node: string;
  readonly transition: number | null;
  readonly example: Script | null;
}

export interface Page<T> {
  readonly results: readonly T[];
  readonly next?: string | null;
}

/** One row of the property pane: an attribute, or a text in a payload. */
export interface RowSpec {
  readonly name: string;
  readonly caption: string;
  readonly help: string;
  readonly kind: string;
  readonly picker?: string | null;
  readonly required?: boolean;
  readonly choices?: readonly { value: string; caption: string }[];
  /** The values of its element's Type that take it. Empty for all. */
  readonly types?: readonly string[];
}

export interface ListWords {
  readonly title: string;
  readonly add: string;
  readonly remove: string;
}

export interface ElementSpec {
  readonly help: string;
  readonly body: string;
  readonly default_type: string;
  readonly categories: readonly { title: string; rows: readonly RowSpec[] }[];
  readonly children: readonly { tag: string; repeats: boolean; types: readonly string[] }[];
  readonly list: ListWords | null;
  readonly flag: string;
}

export interface PartSpec extends RowSpec {
  readonly repeats: boolean;
  readonly attributes: readonly RowSpec[];
}

export interface ActionSpec {
  readonly name: string;
  readonly help: string;
  readonly has_result: boolean;
  readonly text: RowSpec;
  /** Null accepts anything. */
  readonly parts: readonly PartSpec[] | null;
}

export interface Language {
  readonly elements: Readonly<Record<string, ElementSpec>>;
  readonly actions: readonly ActionSpec[];
  readonly built_ins: readonly string[];
}

export interface Pickers {
  readonly roles: readonly string[];
  readonly calendars: readonly string[];
  readonly connections: readonly string[];
  readonly tables: readonly { name: string; columns: readonly string[] }[];
}

export interface Start {
  readonly definition: Definition;
  readonly urls: Readonly<Record<"definition" | "validate" | "language" | "designer" | "back", string>> & {
    readonly preview?: string;
    readonly assistant?: string;
  };
  readonly csrf: { cookie: string; token: string };
}

export class Server {
  readonly urls: Start["urls"];

  constructor(private readonly start: Start) {
    this.urls = start.urls;
  }

  get<T>(url: string): Promise<T> {
    return fetchJson<T>(url);
  }

  post<T>(url: string, body: object, signal?: AbortSignal): Promise<T> {
    // Signing in again in another tab changes the cookie, and the unsaved work here must still be savable.
    const { cookie, token } = this.start.csrf;
    const fresh = document.cookie.split("; ").find((each) => each.startsWith(`${cookie}=`));
    const headers = { "Content-Type": "application/json", "X-CSRFToken": fresh?.slice(cookie.length + 1) ?? token };
    return fetchJson<T>(url, { method: "POST", headers, body: JSON.stringify(body), signal });
  }

  async validate(xml: string): Promise<readonly ServerFinding[]> {
    const body = { xml, workflow: this.start.definition.id };
    return (await this.post<{ findings: ServerFinding[] }>(this.urls.validate, body)).findings;
  }
}
