// What an unconfirmed span is: a tagger's suggestion to an annotator, or one side of a conflict to an adjudicator.

import { confirmed, contains, overlap, sameRange } from "./draft.js";

export const suggestions = {
  noun: "suggestion",
  caption: () => "?",
  describe: () => "unconfirmed suggestion",
  answers: (span, proposal) => contains(span, proposal) && span.label === proposal.label,
  accepting: (span) => [{ before: span, after: confirmed(span) }],
};

const SOURCES = {
  patient: "tagged by nobody here, but in another of this patient's notes",
  earlier: "added when this note was last settled",
};

const same = (one, other) => sameRange(one, other) && one.label === other.label;

export class Disputes {
  noun = "disputed span";

  constructor({ annotators, conflicts }) {
    Object.assign(this, { annotators, conflicts });
  }

  conflictAt(range) {
    return range && this.conflicts.find((conflict) => overlap(conflict, range));
  }

  /** The conflicts that still have an undecided span. */
  open(draft) {
    const undecided = draft.unconfirmed.filter((span) => this.authorOf(span));
    return this.conflicts.filter((conflict) => undecided.some((span) => overlap(span, conflict)));
  }

  authorOf(span) {
    const versions = this.conflictAt(span)?.versions;
    return versions && this.annotators.find(({ id }) => versions[id].some((one) => same(one, span)));
  }

  caption(span) {
    return `? ${this.authorOf(span)?.name ?? ""}`.trim();
  }

  describe(span) {
    const author = this.authorOf(span);
    return author ? `only ${author.name} has this` : (SOURCES[span.source] ?? "tagged by neither annotator");
  }

  answers(span, proposal) {
    return contains(span, proposal);
  }

  /** Accepting a span takes its annotator's side of the conflict, less what has been rejected already. */
  accepting(span, draft) {
    const author = this.authorOf(span);
    if (!author) return suggestions.accepting(span);
    const conflict = this.conflictAt(span);
    const standing = (one) => draft.find(one) || draft.find({ ...one, unconfirmed: true });
    return this.taking(conflict, conflict.versions[author.id].filter(standing), draft);
  }

  /** The edits that leave, of the annotators' spans in a conflict, only `wanted`. */
  taking(conflict, wanted, draft) {
    const disputed = Object.values(conflict.versions).flat();
    const held = draft.spans.filter((span) => disputed.some((one) => same(one, span)));
    const dropped = held.filter((span) => span.unconfirmed || !wanted.some((one) => same(one, span)));
    return [...dropped.map((before) => ({ before })), ...wanted.map((one) => ({ after: confirmed(one) }))];
  }
}
