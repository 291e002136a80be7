// One note's editor: the commands that keys and buttons run. It knows nothing of the server.

import { NoteText, TextSelection } from "../selection.js";
import { Cursor } from "./cursor.js";
import { announce, counted, quoted } from "./dom.js";
import { Draft, confirmed, detailsOf, inOrder, overlap, sameRange } from "./draft.js";
import { untaggedMentions } from "./mentions.js";
import { NoteView } from "./note_view.js";

export class Editor {
  offers = [];
  message = "";

  /**
   * `proposals` says what unconfirmed spans are here (proposals.js). `refusal()` says why editing is not possible just
   * now, if it is not. `onEdit` gets each step's edits, and `onDraw` is called after every command.
   * `details` are what a new span gets besides its label, and `captionOf` is how a span's details are shown.
   */
  constructor({ root, string, spans, labels, proposals, refusal, onEdit, onDraw, details = {}, captionOf = () => "" }) {
    Object.assign(this, { labels, proposals, refusal, onDraw, details });
    this.text = new NoteText(string);
    this.draft = new Draft(spans, onEdit);
    this.selection = new TextSelection(root, this.text);
    this.cursor = new Cursor(this.text, this.selection, this.draft);
    this.view = new NoteView(root, this.text, (span) => ({
      colour: labels.get(span.label)?.colour ?? "grey",
      caption: this.titleOf(span) + (span.unconfirmed ? proposals.caption(span) : captionOf(span)),
    }));
  }

  titleOf(span) {
    return this.labels.get(span.label)?.title ?? span.label;
  }

  /** What the cursor is on, in words. */
  describe() {
    const { range, span } = this.cursor;
    if (!range) return "";
    const about = (one) => `${this.titleOf(one)}${one.unconfirmed ? `, ${this.proposals.describe(one)}` : ""}`;
    const within = span ? [] : this.cursor.spansOver(range).map((one) => `in ${about(one)}`);
    return [quoted(this.text.slice(range)), span && about(span), ...within].filter(Boolean).join(", ");
  }

  /** Redraw, and say what happened. */
  draw(message = "", { reveal = true, describe = !message } = {}) {
    this.message = message;
    this.view.show([...this.draft.spans, ...this.offers], this.cursor.span);
    this.cursor.paint(reveal);
    this.onDraw();
    const spoken = [message, describe && this.describe()].filter(Boolean).join(" ");
    if (spoken) announce(spoken);
  }

  /** Take up a selection that was made with the mouse, or by assistive software. */
  pickUp({ exact = false, onSpan = false, clicked = false } = {}) {
    const range = this.selection.read();
    if (!range || (range.start === range.end && !clicked)) return;
    if (range.start < range.end) this.cursor.drag(range, exact);
    else this.cursor.click(range.start, onSpan);
    this.draw("", { reveal: false });
  }

  move(way, by) {
    this.cursor.move(way, by);
    this.draw();
  }

  extend(way, by) {
    if (this.cursor.range) this.#resize(this.cursor.extended(way, by));
    else this.move(way, by);
  }

  nudge(edge, by) {
    if (this.cursor.range) this.#resize(this.text.nudge(this.cursor.range, edge, by));
  }

  /** Go to the next span that is unconfirmed or, if there is none or `any` is set, the next of all. */
  jump(by, any = false) {
    const spans = any || !this.draft.unconfirmed.length ? this.draft.spans : this.draft.unconfirmed;
    if (!spans.length) return this.draw("This note has no spans.");
    const wrapped = !this.#step(spans, by);
    this.draw(wrapped ? `Back at the ${by > 0 ? "first" : "last"}.` : "", { describe: true });
  }

  /** Label the selection, or relabel the span. */
  tag(label) {
    const { range, span } = this.cursor;
    if (!range) return this.draw("Select some text first.");
    const after = { ...range, label, ...(span ? detailsOf(span) : this.details) };
    const same = span && !span.unconfirmed && span.label === label;
    // Only a proposal that the new span covers is answered by it: the rest of a longer one still needs a decision.
    const answered = this.draft.unconfirmed.filter((one) => one !== span && this.proposals.answers(after, one));
    if (!same && !this.#edit([{ before: span, after }, ...answered.map((before) => ({ before }))])) return;
    this.cursor.select(after, after);
    this.#offer(after);
    this.draw(`${quoted(this.text.slice(after))} is ${this.titleOf(after)}.${this.#offerText()}`);
  }

  /** Change the details of the span at the cursor. */
  amend(details, message) {
    const span = this.#target();
    if (!span) return this.draw("Mark some text first.");
    const [after, offers] = [{ ...span, ...details }, this.offers];
    if (!this.#edit([{ before: span, after }])) return;
    this.cursor.select(after, after);
    this.offers = offers.map((offer) => ({ ...offer, ...details }));
    this.draw(message, { reveal: false });
  }

  remove() {
    const span = this.#target();
    if (!span) return this.draw("There is no span here to delete.");
    if (!this.#edit([{ before: span }])) return;
    this.cursor.select(span, null);
    this.#moveOn(`${span.unconfirmed ? "Rejected" : "Deleted"} ${quoted(this.text.slice(span))}.`, span.unconfirmed);
  }

  /** Enter: confirm the proposal here, or else take the mentions on offer. */
  accept() {
    const span = this.#target();
    if (!span?.unconfirmed) return this.offers.length ? this.takeOffers() : this.jump(1);
    if (!this.#edit(this.proposals.accepting(span, this.draft))) return;
    this.cursor.select(span, confirmed(span));
    this.#offer(span);
    // A mention that is itself proposed comes up in its turn.
    this.offers = this.offers.filter((offer) => !this.draft.unconfirmed.some((one) => overlap(one, offer)));
    this.#moveOn(`Confirmed ${quoted(this.text.slice(span))}.${this.#offerText()}`, true);
  }

  /** Make edits that were worked out elsewhere, as one step. */
  decide(edits, message) {
    if (!this.#edit(edits)) return false;
    this.cursor.select(this.cursor.range);
    this.#moveOn(message, true);
    return true;
  }

  decideAll(accept) {
    const all = this.draft.unconfirmed;
    const edits = all.map((before) => ({ before, after: accept ? confirmed(before) : undefined }));
    return this.decide(edits, `${accept ? "Confirmed" : "Rejected"} ${counted(all.length, this.proposals.noun)}.`);
  }

  takeOffers() {
    const taken = this.offers.map(confirmed);
    if (!taken.length) return this.draw("No mentions are on offer.");
    const answered = this.draft.unconfirmed.filter((one) => taken.some((span) => sameRange(span, one)));
    if (!this.#edit([...answered.map((before) => ({ before })), ...taken.map((after) => ({ after }))])) return;
    this.cursor.select(this.cursor.range, this.cursor.span ?? undefined);
    this.draw(`Tagged ${counted(taken.length, "more mention")}.`, { reveal: false });
  }

  /** Escape: turn down the offer, or else let go of the span, or else of the selection. */
  release() {
    if (this.offers.length) this.offers = [];
    else this.cursor.select(this.cursor.span ? this.cursor.range : null, null);
    this.draw("", { reveal: false });
  }

  travel(way) {
    if (this.#refused()) return;
    const [edit] = this.draft[way]() ?? [];
    if (!edit) return this.draw(`There is nothing to ${way}.`);
    this.offers = [];
    this.cursor.select(edit.after ?? edit.before, edit.after ?? null);
    this.draw(way === "undo" ? "Undone." : "Redone.", { describe: true });
  }

  #target() {
    const { range, span } = this.cursor;
    return span ?? (range && this.cursor.spansOver(range)[0]);
  }

  #resize(range) {
    const { span } = this.cursor;
    const after = span && { ...range, label: span.label, ...detailsOf(span) };
    if (span && !sameRange(span, range) && !this.#edit([{ before: span, after }])) return;
    this.cursor.resize(range, span && (sameRange(span, range) ? span : after));
    if (span && !this.cursor.span.unconfirmed) this.#offer(after);
    this.draw();
  }

  #refused() {
    const reason = this.refusal();
    if (reason) this.draw(reason);
    return !!reason;
  }

  #edit(edits) {
    if (this.#refused()) return false;
    this.offers = [];
    this.draft.edit(edits);
    return true;
  }

  #offer(span) {
    const mentions = untaggedMentions(this.text, span, this.draft.spans);
    this.offers = mentions.map((one) => ({ ...one, ...detailsOf(span), offered: true }));
  }

  #offerText() {
    return this.offers.length ? ` ${counted(this.offers.length, "more mention")}: press plus to tag.` : "";
  }

  /** After a decision on a proposal, the cursor goes to the next one. */
  #moveOn(message, decided) {
    const left = this.draft.unconfirmed;
    if (!decided) return this.draw(message);
    if (!left.length) return this.draw(`${message} No ${this.proposals.noun} is left.`);
    const next = left.find((span) => span.end > (this.cursor.range?.start ?? 0)) ?? left[0];
    this.cursor.select(next, next);
    this.draw(message, { describe: true });
  }

  /** False if it had to wrap round. */
  #step(spans, by) {
    const { range, span } = this.cursor;
    const ordered = by > 0 ? spans : [...spans].reverse();
    const beyond = (one) => (span ? inOrder(one, span) * by > 0 : by > 0 ? one.end > range.start : one.start < range.end);
    const next = range ? ordered.find(beyond) : ordered[0];
    this.cursor.select(next ?? ordered[0], next ?? ordered[0]);
    return !!next;
  }
}
