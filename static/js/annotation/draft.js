// A note's spans while it is open, with undo and redo. An edit is {before, after}: either may be missing.

export const identity = (span) => `${span.start} ${span.end} ${span.unconfirmed ? "?" : "!"}${span.label}`;
export const overlap = (one, other) => one.start < other.end && other.start < one.end;
export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
export const sameRange = (one, other) => one.start === other.start && one.end === other.end;
/** What a reader adds to a mark. It is no part of a span's identity, and an annotator's spans have none. */
export const detailsOf = ({ confidence, reason }) => (confidence ? { confidence, reason } : {});
export const confirmed = (span) => ({ start: span.start, end: span.end, label: span.label, ...detailsOf(span) });
export const inOrder = (one, other) =>
  one.start - other.start || one.end - other.end || identity(one).localeCompare(identity(other));

const reversed = (edits) => edits.map(({ before, after }) => ({ before: after, after: before }));

export class Draft {
  #held;
  #done = [];
  #undone = [];

  /** `onEdit` gets the edits that took effect. */
  constructor(spans, onEdit) {
    this.#held = new Map(spans.map((span) => [identity(span), span]));
    this.spans = [...spans].sort(inOrder);
    this.onEdit = onEdit;
  }

  get unconfirmed() {
    return this.spans.filter((span) => span.unconfirmed);
  }

  /** The draft's own copy of a span, if it has it. */
  find(span) {
    return span && this.#held.get(identity(span));
  }

  /** One step of the history. An edit to a span that is not there is dropped. */
  edit(edits) {
    const made = this.#apply(edits);
    if (made.length) {
      this.#done.push(made);
      this.#undone = [];
    }
    return made;
  }

  undo() {
    return this.#travel(this.#done, this.#undone);
  }

  redo() {
    return this.#travel(this.#undone, this.#done);
  }

  #travel(from, to) {
    if (!from.length) return null;
    to.push(this.#apply(reversed(from.pop())));
    return to.at(-1);
  }

  // As the server does it: remove, then add; a span is held once, and confirming one replaces its proposal.
  #apply(edits) {
    const made = edits.filter(({ before }) => !before || this.#held.delete(identity(before))).map((edit) => ({ ...edit }));
    for (const edit of made.filter(({ after }) => after)) {
      const proposal = this.find({ ...edit.after, unconfirmed: true });
      if (this.find(confirmed(edit.after)) || this.find(edit.after)) {
        delete edit.after;
        continue;
      }
      if (proposal) {
        this.#held.delete(identity(proposal));
        made.push({ before: proposal });
      }
      this.#held.set(identity(edit.after), edit.after);
    }
    const real = made.filter(({ before, after }) => before || after);
    this.spans = [...this.#held.values()].sort(inOrder);
    if (real.length) this.onEdit(real);
    return real;
  }
}
