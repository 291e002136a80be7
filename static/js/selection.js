// Selecting words of a note, by mouse or by keyboard.
//
// Every offset that goes in or out counts code points, as the server's do. Only this module knows that the browser
// counts UTF-16 units. A range is {start, end}, with `end` exclusive.

const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const PAIRS = { "(": ")", "[": "]" };

/** How many leading items of a sorted list pass `test`. */
export function bisect(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle], middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A note's text and its words. */
export class NoteText {
  #astral;

  constructor(string) {
    this.string = string;
    this.#astral = Array.from(string.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index);
    this.length = this.offsetOf(string.length);
    this.words = this.find(WORD);
  }

  offsetOf(unit) {
    return unit - bisect(this.#astral, (at) => at < unit);
  }

  unitOf(offset) {
    return offset + bisect(this.#astral, (at, before) => at - before < offset);
  }

  slice({ start, end }) {
    return this.string.slice(this.unitOf(start), this.unitOf(end));
  }

  at(offset) {
    return offset < 0 ? "" : this.slice({ start: offset, end: offset + 1 });
  }

  find(pattern) {
    return Array.from(this.string.matchAll(pattern), ({ index, 0: found }) => ({
      start: this.offsetOf(index),
      end: this.offsetOf(index + found.length),
    }));
  }

  /** The index of the first word that ends after `offset`. */
  wordAfter(offset) {
    return bisect(this.words, (word) => word.end <= offset);
  }

  /** The index of the last word that starts before `offset`. */
  wordBefore(offset) {
    return bisect(this.words, (word) => word.start < offset) - 1;
  }

  /** Without the white space at its ends, or null if that is all it has. */
  trim({ start, end }) {
    while (start < end && /\s/.test(this.at(start))) start++;
    while (start < end && /\s/.test(this.at(end - 1))) end--;
    return start < end ? { start, end } : null;
  }

  /** The whole words that a range touches, with a bracket that one of them needs, or a phone number's plus. */
  snap(range) {
    const [first, last] = [this.wordAfter(range.start), this.wordBefore(range.end)];
    if (first > last) return null;
    let [start, end] = [this.words[first].start, this.words[last].end];
    if (range.start < start && this.at(start - 1) === "+") start--;
    const inner = this.slice({ start, end });
    for (const [open, close] of Object.entries(PAIRS)) {
      const [opens, closes] = [inner.split(open).length, inner.split(close).length];
      if (closes > opens && this.at(start - 1) === open) start--;
      if (opens > closes && this.at(end) === close) end++;
    }
    return { start, end };
  }

  /** Move one edge by a character, never parting a letter from its accent or ending on white space. */
  nudge(range, edge, by) {
    const moved = { start: range.start, end: range.end };
    const inside = () => this.at(edge === "end" ? moved.end - 1 : moved.start);
    do moved[edge] += by;
    while (/\p{M}/u.test(this.at(moved[edge])) || /\s/.test(inside()));
    return moved.start >= 0 && moved.start < moved.end && moved.end <= this.length ? moved : range;
  }
}

/** The browser's selection within `root`, whose text nodes hold `text`, unit for unit, and nothing else. */
export class TextSelection {
  #painted = null;

  constructor(root, text) {
    this.root = root;
    this.text = text;
  }

  /** What the person has selected since the last `paint`, if anything. After a click, `start` equals `end`. */
  read() {
    const selection = getSelection();
    const native = selection.rangeCount ? selection.getRangeAt(0) : null;
    if (!native?.intersectsNode(this.root)) return null;
    const start = this.#offsetAt(native.startContainer, native.startOffset);
    const end = this.#offsetAt(native.endContainer, native.endOffset);
    return start === this.#painted?.start && end === this.#painted?.end ? null : { start, end };
  }

  paint(range) {
    this.#painted = range;
    getSelection().removeAllRanges();
    if (range) getSelection().addRange(this.#native(range));
  }

  box(range) {
    return this.#native(range).getBoundingClientRect();
  }

  /** The indexes of the first and last words on the same line of the screen as a word. */
  lineOf(index) {
    const { words } = this.text;
    const { top, bottom } = this.box({ start: words[index].start, end: words[index].start + 1 });
    const middle = (word) => {
      const box = this.box({ start: word.start, end: word.start + 1 });
      return (box.top + box.bottom) / 2;
    };
    return [bisect(words, (word) => middle(word) < top), bisect(words, (word) => middle(word) <= bottom) - 1];
  }

  /** The index of the word nearest to a word, `lines` further down the screen. */
  wordBelow(index, lines) {
    const { words } = this.text;
    const left = this.box(words[index]).left;
    let line = this.lineOf(index);
    for (let count = 0; count < Math.abs(lines); count++) {
      const next = lines > 0 ? line[1] + 1 : line[0] - 1;
      if (words[next]) line = this.lineOf(next);
    }
    const passed = bisect(words.slice(line[0], line[1] + 1), (word) => this.box(word).right < left);
    return Math.min(line[0] + passed, line[1]);
  }

  #offsetAt(node, offset) {
    const before = document.createRange();
    before.selectNodeContents(this.root);
    const side = before.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : this.text.length;
    before.setEnd(node, offset);
    return this.text.offsetOf(before.toString().length);
  }

  #native({ start, end }) {
    const range = document.createRange();
    const [from, to] = [this.text.unitOf(start), this.text.unitOf(end)];
    const walker = document.createTreeWalker(this.root, NodeFilter.SHOW_TEXT);
    for (let passed = 0, node; passed < to && (node = walker.nextNode()); passed += node.length) {
      if (from >= passed && from < passed + node.length) range.setStart(node, from - passed);
      if (to <= passed + node.length) range.setEnd(node, to - passed);
    }
    return range;
  }
}
