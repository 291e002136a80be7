// A note on the page, with its spans. It is cut into blocks, and a change redraws only the blocks that it touches.

import { bisect } from "../selection.js";
import { element } from "./dom.js";
import { identity } from "./draft.js";

const BLOCK = 1500;
const LONGEST_BLOCK = 12_000;

/** Blocks end at line ends, where nobody can tell. Only a very long line is cut at a space, or anywhere. */
function blocksOf(text) {
  const [lineEnds, spaces] = [text.find(/\r\n|[\r\n]/g), text.length > LONGEST_BLOCK ? text.find(/ /g) : []];
  const firstFrom = (ranges, offset) => ranges[bisect(ranges, (one) => one.end < offset)]?.end ?? text.length;
  const blocks = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = firstFrom(lineEnds, start + BLOCK);
    if (end - start > LONGEST_BLOCK) end = Math.min(firstFrom(spaces, start + LONGEST_BLOCK / 2), start + LONGEST_BLOCK);
    blocks.push({ start, end, drawn: null, node: element("div", {}) });
  }
  return blocks;
}

export class NoteView {
  #latest = 0;

  /** `look(span)` gives a span's `colour` and `caption`. */
  constructor(root, text, look) {
    Object.assign(this, { text, look, blocks: blocksOf(text) });
    root.replaceChildren(...this.blocks.map((block) => block.node));
  }

  /** A span with `offered` is a mention that is on offer. `current` is the one that keys act on. */
  show(spans, current) {
    const within = this.blocks.map(() => []);
    for (const span of spans) {
      let index = bisect(this.blocks, (block) => block.end <= span.start);
      for (; this.blocks[index]?.start < span.end; index++) within[index].push(span);
    }
    const draw = (block, index) => {
      const drawn = within[index].map((span) => [identity(span), span.confidence, span.offered, span === current]).join("\n");
      if (drawn !== block.drawn) block.node.replaceChildren(...this.#segments(block, within[index], current));
      block.drawn = drawn;
    };
    const turn = ++this.#latest;
    if (!current || !spans.some((span) => span.offered)) return this.blocks.forEach(draw);
    // A new span's mentions may lie all over the note. The span is shown first, and they follow a frame later.
    this.blocks.forEach((block, index) => within[index].includes(current) && draw(block, index));
    requestAnimationFrame(() => setTimeout(() => turn === this.#latest && this.blocks.forEach(draw)));
  }

  *#segments(block, spans, current) {
    const inside = spans.flatMap((span) => [span.start, span.end]).filter((at) => at > block.start && at < block.end);
    const edges = [...new Set([block.start, ...inside, block.end])].sort((one, other) => one - other);
    for (let index = 1; index < edges.length; index++) {
      const [start, end] = [edges[index - 1], edges[index]];
      // A lone carriage return is shown as the line end that it is. The length stays, and with it every offset.
      const endsPair = this.text.at(end) === "\n";
      const string = this.text.slice({ start, end }).replace(endsPair ? /\r(?!\n|$)/g : /\r(?!\n)/g, "\n");
      const covering = spans.filter((span) => span.start <= start && end <= span.end);
      yield covering.length ? this.#mark(string, end, covering, current) : string;
    }
  }

  #mark(string, end, covering, current) {
    covering.sort((one, other) => one.end - one.start - (other.end - other.start));
    const real = covering.filter((span) => !span.offered);
    const top = covering.includes(current) ? current : (real[0] ?? covering[0]);
    const mark = element("mark", { className: `span hue-${this.look(top).colour}` }, string);
    mark.classList.toggle("overlap", real.length > 1);
    mark.classList.toggle("unconfirmed", real.some((span) => span.unconfirmed));
    mark.classList.toggle("offered", real.length < covering.length);
    mark.classList.toggle("current", top === current);
    const ending = real.filter((span) => span.end === end);
    mark.dataset.label = ending.map((span) => this.look(span).caption).join(" · ");
    return mark;
  }
}
