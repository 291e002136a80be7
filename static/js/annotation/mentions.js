// The other places where a tagged string occurs. apps/annotation/core/mentions.py does the same on the server.

import { overlap } from "./draft.js";

const SHORTEST_IN_ANY_CASE = 3;
const LETTER = String.raw`[\p{L}\p{N}\u0300-\u036f]`;

/** Whole words that read as `span` does, and that no confirmed span touches. */
export function untaggedMentions(text, span, spans) {
  const wanted = text.slice(span).trim();
  const body = wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const before = /^[0-9]/.test(wanted) ? "(?<![0-9][.,/:])" : "";
  const after = /[0-9]$/.test(wanted) ? "(?![.,/:][0-9])" : "";
  const flags = span.end - span.start >= SHORTEST_IN_ANY_CASE ? "giu" : "gu";
  const tagged = spans.filter((one) => !one.unconfirmed);
  return text
    .find(new RegExp(`(?<!${LETTER})${before}${body}(?!${LETTER})${after}`, flags))
    .filter((range) => !tagged.some((one) => overlap(one, range)))
    .map((range) => ({ ...range, label: span.label }));
}
