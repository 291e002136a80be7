// The other places where a tagged string occurs. apps/annotation/core/mentions.py does the same on the server.

import { overlap } from "./draft.js";

const SHORTEST_IN_ANY_CASE = 3;
// Apart from each search's own pattern: compiling a class of all letters would take longer than drawing the span.
const AFTER_A_LETTER = /(?<=[\p{L}\p{N}\u0300-\u036f])/uy;
const AT_A_LETTER = /[\p{L}\p{N}\u0300-\u036f]/uy;

function holds(pattern, string, unit) {
  pattern.lastIndex = unit;
  return pattern.test(string);
}

function* wholeWords(text, pattern) {
  const { string } = text;
  for (let match; (match = pattern.exec(string)); ) {
    const [from, to] = [match.index, pattern.lastIndex];
    if (to > from && !holds(AFTER_A_LETTER, string, from) && !holds(AT_A_LETTER, string, to)) {
      yield { start: text.offsetOf(from), end: text.offsetOf(to) };
    } else {
      pattern.lastIndex = text.unitOf(text.offsetOf(from) + 1);
    }
  }
}

/** Whole words that read as `span` does, and that no confirmed span touches. */
export function untaggedMentions(text, span, spans) {
  const wanted = text.slice(span).trim();
  const body = wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const before = /^[0-9]/.test(wanted) ? "(?<![0-9][.,/:])" : "";
  const after = /[0-9]$/.test(wanted) ? "(?![.,/:][0-9])" : "";
  const flags = span.end - span.start >= SHORTEST_IN_ANY_CASE ? "giu" : "gu";
  const tagged = spans.filter((one) => !one.unconfirmed);
  return [...wholeWords(text, new RegExp(`${before}${body}${after}`, flags))]
    .filter((range) => !tagged.some((one) => overlap(one, range)))
    .map((range) => ({ ...range, label: span.label }));
}
