// The reader's page around the editor: a mark's confidence and reason, the corpus's counts, and moving through it.

import { Desk } from "../annotation/desk.js";
import { announce, byId, counted } from "../annotation/dom.js";
import { drawContext } from "../annotation/panels.js";
import { suggestions } from "../annotation/proposals.js";
import { drawHeading, drawMark } from "./panels.js";
import { searchCorpus } from "./search.js";

const PRACTICE = 0;

export class ReadingDesk extends Desk {
  #wanted = rangeIn(location.hash); // What to select in the next note that opens.
  #explained = null; // The mark whose reason is being typed.

  constructor(setup, root) {
    super(setup, root);
    const reason = byId("reason");
    reason.addEventListener("focus", () => (this.#explained = this.editor?.cursor.span));
    reason.addEventListener("blur", () => this.#saveReason());
    reason.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      if (event.key === "Escape") this.#explained = null;
      event.preventDefault();
      root.focus({ preventScroll: true });
      this.editor.draw(this.editor.message, { reveal: false });
    });
  }

  get practising() {
    return this.setup.stage === PRACTICE;
  }

  received(note) {
    const [previous, following] = [note.number - 1, note.number < note.notes ? note.number + 1 : 0];
    const here = (kind) => note.spans.filter((span) => span.label === kind).length;
    const kinds = new Map(note.kinds.map((one) => [one.kind, { wanted: one.wanted, elsewhere: one.marked - here(one.kind) }]));
    return { ...note, id: note.number, previous, following, kinds, finished: this.practising && note.read };
  }

  editing() {
    return {
      proposals: suggestions,
      details: { confidence: this.setup.usualConfidence, reason: "" },
      captionOf: (span) => ` · ${span.confidence}`,
      onDraw: () => {
        drawContext(this);
        drawMark(this);
      },
    };
  }

  opened(news) {
    const { note, editor } = this;
    if (this.#wanted?.end <= editor.text.length) editor.cursor.select(this.#wanted);
    this.#wanted = null;
    drawHeading(this);
    editor.draw(news);
    const size = `${counted(editor.text.words.length, "word")}, ${counted(note.spans.length, "mark")}`;
    announce(`${news} Note ${note.number} of ${note.notes}: ${size}. ${editor.describe()}`.trim());
  }

  refusal() {
    return super.refusal() || (this.note.finished ? "You have seen this note’s answers, so it stays as it is." : "");
  }

  /** In the whole corpus and, in stage 2, out of how many there must be. */
  countOf(label) {
    const { wanted, elsewhere } = this.note.kinds.get(label);
    const marked = elsewhere + Number(super.countOf(label));
    return wanted === null ? String(marked || "") : `${marked} of ${wanted}${marked === wanted ? " ✓" : ""}`;
  }

  /** Count this note as read, and go on: to its feedback, the next note, or the list of them all. */
  async finish() {
    const { note, setup } = this;
    if (super.refusal()) return this.editor.draw(super.refusal());
    if (!note.read) this.outbox.push({ action: "read", seconds: this.clock.take() });
    note.read = true;
    if (note.following && !this.practising) return this.go(`${setup.api}${note.following}/`);
    if (await this.outbox.flush()) location.assign(this.practising ? `${setup.home}${note.id}/feedback/` : setup.exit);
  }

  turnTo(side) {
    if (this.note[side]) this.go(`${this.setup.api}${this.note[side]}/`);
    else this.editor.draw(`This is the ${side === "previous" ? "first" : "last"} note.`);
  }

  rate(confidence) {
    this.editor.amend({ confidence }, `Confidence: ${this.setup.confidences[confidence].toLowerCase()}.`);
  }

  /** Ask for the reason. */
  ask() {
    if (this.editor.cursor.span && !this.refusal()) byId("reason").focus();
    else this.editor.draw(this.refusal() || "Mark some text first.");
  }

  async search() {
    const { editor } = this;
    const selected = editor.cursor.range && editor.text.slice(editor.cursor.range);
    const hit = await searchCorpus(this.setup.search, selected);
    if (!hit) return editor.draw();
    this.#wanted = hit;
    return this.go(`${this.setup.api}${hit.note}/`);
  }

  // Nothing is proposed to a reader, and only a practice note is ever finished, for good.
  confirmAll() {}

  reopen() {
    this.editor.draw(this.refusal());
  }

  #saveReason() {
    const [mark, reason] = [this.#explained, byId("reason").value.trim()];
    this.#explained = null;
    if (mark && mark === this.editor.cursor.span && reason !== mark.reason) this.editor.amend({ reason }, "Reason noted.");
  }
}

/** Other pages link to a place in a note as `#start-end`. */
function rangeIn(hash) {
  const [start, end] = hash.slice(1).split("-").map(Number);
  return Number.isInteger(start) && Number.isInteger(end) && start >= 0 && start < end ? { start, end } : null;
}
