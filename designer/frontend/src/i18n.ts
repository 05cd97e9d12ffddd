/** Text from Django's `djangojs` catalogue. Pass literal strings, so that xgettext finds them. */

interface Catalogue {
  gettext(text: string): string;
  ngettext(one: string, many: string, count: number): string;
}
type Values = Record<string, string | number>;

const catalogue = () => (globalThis as { django?: Partial<Catalogue> }).django;

function fill(text: string, values: Values): string {
  return text.replace(/%\((\w+)\)s/g, (mark, name: string) => String(values[name] ?? mark));
}

export function gettext(text: string, values: Values = {}): string {
  return fill(catalogue()?.gettext?.(text) ?? text, values);
}

/** `%(count)s` is filled in. */
export function ngettext(one: string, many: string, count: number): string {
  return fill(catalogue()?.ngettext?.(one, many, count) ?? (count === 1 ? one : many), { count });
}

export function formatTime(iso: string): string {
  const language = document.documentElement.lang || undefined;
  return new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
}
