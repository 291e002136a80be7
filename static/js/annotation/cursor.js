// What the keys act on: a selected range of the text, or one span.

import { bisect } from "../selection.js";
import { contains, sameRange } from "./draft.js";

const MARGIN = { top: 130, bottom: 110 }; // Clear of the bars above and below the note.

export class Cursor {
  range = null;
  span = null;
  #head = "end"; // The edge that extending moves.

  constructor(text, selection, draft) {
    Object.assign(this, { text, selection, draft });
  }

  /** A range that is exactly a span's selects that span. */
  select(range, span = range && this.draft.spans.find((one) => sameRange(one, range))) {
    this.range = range && { start: range.start, end: range.end };
    this.span = this.draft.find(span) ?? null;
    this.#head = "end";
  }

  /** The spans that hold a range, the shortest first. */
  spansOver(range) {
    const over = this.draft.spans.filter((span) => contains(span, range));
    return over.sort((one, other) => one.end - one.start - (other.end - other.start));
  }

  /** Take up a drag. It snaps to words, unless it is `exact` or lies within the one word that was selected before. */
  drag(range, exact) {
    const snapped = this.text.snap(range);
    const word = this.text.words[this.text.wordAfter(range.start)];
    const narrowing = snapped && this.range && sameRange(snapped, word) && sameRange(this.range, word);
    this.select(exact || narrowing ? this.text.trim(range) : snapped);
  }

  /** A click takes the span under it, or the next one there if that is taken already, or else the word. */
  click(offset, onSpan) {
    const over = onSpan ? this.spansOver({ start: offset, end: offset }) : [];
    const span = over[(over.indexOf(this.span) + 1) % over.length];
    const word = this.text.words[this.text.wordAfter(offset - 1)];
    if (span) this.select(span, span);
    else this.select(word?.start <= offset ? word : null);
  }

  /** Go to a word: `way` is "word", "line", "edge" of the line or "note". */
  move(way, by) {
    const { words } = this.text;
    const from = this.range ? (by > 0 ? this.#lastWord() : this.#firstWord()) : null;
    const index = from === null && way !== "note" ? this.#firstInView() : this.#wordFrom(from, way, by);
    if (words[index]) this.select(words[index]);
  }

  /** The range that extending gives. `way` may also be "space": as far as the next white space. */
  extended(way, by) {
    const { words } = this.text;
    const [first, last] = [this.#firstWord(), this.#lastWord()];
    if (first >= last) this.#head = by > 0 ? "end" : "start";
    const [anchor, head] = this.#head === "end" ? [first, last] : [last, first];
    const target = words[this.#wordFrom(head, way, by)];
    if (!target || !words[anchor]) return this.range;
    const fixed = this.#head === "end" ? this.range.start : this.range.end;
    const crossed = this.#head === "end" ? target.end <= fixed : target.start >= fixed;
    if (crossed) this.#head = this.#head === "end" ? "start" : "end";
    const other = crossed ? words[anchor] : this.range;
    const range = this.#head === "end" ? { start: other.start, end: target.end } : { start: target.start, end: other.end };
    const snapped = this.text.snap(range);
    // Snapping adds a bracket that is needed. An edge that was narrowed by hand stays where it is.
    const edge = (name) => (/[()[\]]/.test(this.text.at(name === "end" ? snapped.end - 1 : snapped.start)) ? snapped : range);
    return { start: edge("start").start, end: edge("end").end };
  }

  /** Change the range, and go on extending from the same edge. */
  resize(range, span) {
    this.range = { start: range.start, end: range.end };
    this.span = this.draft.find(span) ?? null;
  }

  paint(reveal) {
    this.selection.paint(this.span ? null : this.range);
    if (!this.range || !reveal) return;
    const at = this.#head === "end" ? this.range.end - 1 : this.range.start;
    const { top, bottom } = this.selection.box({ start: at, end: at + 1 });
    if (top < MARGIN.top || bottom > innerHeight - MARGIN.bottom) scrollBy(0, top - innerHeight / 2);
  }

  #wordFrom(index, way, by) {
    const { words } = this.text;
    if (way === "note") return by > 0 ? words.length - 1 : 0;
    if (way === "word" || !words[index]) return index + by;
    if (way === "line") return this.selection.wordBelow(index, by);
    if (way === "edge") return this.selection.lineOf(index)[by > 0 ? 1 : 0];
    const joined = (at) => {
      const [left, right] = by > 0 ? [words[at], words[at + 1]] : [words[at - 1], words[at]];
      return left && right && !/\s/.test(this.text.slice({ start: left.end, end: right.start }));
    };
    do index += by;
    while (joined(index));
    return index;
  }

  #firstWord() {
    return this.text.wordAfter(this.range.start);
  }

  #lastWord() {
    return this.text.wordBefore(this.range.end);
  }

  #firstInView() {
    const { words } = this.text;
    return scrollY < MARGIN.top ? 0 : bisect(words, (word) => this.selection.box(word).top < MARGIN.top);
  }
}
