import { expect, test } from "vitest";
import { afterAt, inBraces, inCondition, variablesOf } from "../pane/variables";
import { purchase } from "./samples";

const variables = variablesOf(purchase(), ["Today"]);

test.each([
  [inCondition, "|", "@title "],
  [inCondition, "@am|", "@amount"],
  [inCondition, "@am|xx > 1", "@amount > 1"],
  [inCondition, "@amount |", "@amount == "],
  [inCondition, "@department == |", "@department == 'Engineering'"],
  [inCondition, "@amount > 1 and |", "@amount > 1 and @title "],
  [inCondition, "@amount|", undefined],
  [inBraces, "Hi {{tod|", "Hi {{Today}}"],
  [inBraces, "{{upper ti|}}!", "{{upper title}}!"],
  [inBraces, "{{title}} am|", undefined],
  [afterAt, "mail@am|", undefined],
])("completion %#", (source, typed, expected) => {
  const text = typed.replace("|", "");
  const found = source(variables)(text, typed.indexOf("|"));
  const first = found?.items[0];
  expect(first && text.slice(0, found.from) + first.value + text.slice(found.to)).toBe(expected);
});
