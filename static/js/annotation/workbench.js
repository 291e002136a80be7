// The annotator's and the adjudicator's page: finishing notes, asking about them, and moving on.

import { Desk } from "./desk.js";
import * as dialogs from "./dialogs.js";
import { announce, byId, choose, counted } from "./dom.js";
import * as panels from "./panels.js";
import { Disputes, suggestions } from "./proposals.js";

export class Workbench extends Desk {
  #trail = [];

  async finish() {
    const { note, editor } = this;
    if (this.moving) return;
    if (!note.finished) {
      if (this.refusal()) return editor.draw(this.refusal());
      if (editor.draft.unconfirmed.length && !(await this.#decideTheRest())) return;
      const empty = !editor.draft.spans.length;
      if (empty && !(await choose(byId("nothing")))) return;
      this.#setFinished(true, empty ? "finish_empty" : "finish");
      if (note.progress?.is_practice) {
        if (await this.outbox.flush()) location.assign(`${this.setup.home}${note.id}/feedback/`);
        return;
      }
    }
    await this.#next();
  }

  reopen() {
    if (super.refusal()) return;
    if (this.note.progress?.is_final) return this.editor.draw(this.refusal());
    this.#setFinished(false, "reopen");
    this.editor.draw("Reopened. Finish it again when you are done.");
  }

  confirmAll() {
    if (this.setup.adjudicating) this.editor.draw("Each conflict needs a decision of its own.");
    else if (this.editor.draft.unconfirmed.length) this.editor.decideAll(true);
  }

  turnTo(side) {
    if (this.note[side]) this.go(`${this.setup.api}${this.note[side]}/`);
    else this.editor.draw(side === "previous" ? "This is your first note here." : "Finish this note to get another.");
  }

  async ask() {
    if (this.setup.adjudicating || this.moving) return;
    const asked = await dialogs.askQuestion(`${this.outbox.url}questions/`, this.editor);
    if (!asked) return this.editor.draw();
    this.note.questions.push(asked);
    panels.drawNotices(this);
    await this.#next("Your question is sent, and that note is set aside.");
  }

  #setFinished(finished, action) {
    this.note.finished = finished;
    this.outbox.push({ action, seconds: this.clock.take() });
    this.clock.restart(!finished);
    panels.drawHeading(this);
  }

  /** Whether the unconfirmed spans have all been decided on. Finishing never does that by itself. */
  async #decideTheRest() {
    const { editor } = this;
    const left = counted(editor.draft.unconfirmed.length, editor.proposals.noun);
    byId("undecided-count").textContent = left;
    const choice = await choose(byId("undecided"));
    if (choice === "confirm" || choice === "reject") return editor.decideAll(choice === "confirm");
    const [first] = editor.draft.unconfirmed;
    if (choice) editor.cursor.select(first, first);
    editor.draw();
    return false;
  }

  #next(news = "") {
    return this.go(`${this.setup.api}next/`, this.setup.adjudicating ? {} : { batch: this.note.batch }, news);
  }

  refusal() {
    if (super.refusal() || !this.note.finished) return super.refusal();
    return `This note is finished.${this.note.progress?.is_final ? "" : " Press Enter to reopen it."}`;
  }

  editing(note) {
    return { proposals: this.setup.adjudicating ? new Disputes(note) : suggestions, onDraw: () => panels.drawContext(this) };
  }

  opened(news) {
    const { note, editor } = this;
    const [first] = editor.draft.unconfirmed;
    if (this.setup.adjudicating) {
      if (!this.#trail.includes(note.id)) this.#trail.push(note.id);
      const place = this.#trail.indexOf(note.id);
      Object.assign(note, { previous: this.#trail[place - 1], following: this.#trail[place + 1] });
      if (first) editor.cursor.select(first, first);
    }
    panels.drawHeading(this);
    panels.drawNotices(this);
    editor.draw(news);
    const undecided = first ? `, ${counted(editor.draft.unconfirmed.length, editor.proposals.noun)}` : "";
    const answered = note.questions?.some(({ answer }) => answer) ? " Your question is answered, above the note." : "";
    const size = counted(editor.text.words.length, "word");
    announce(`${news} Note ${note.number}: ${size}${undecided}.${answered} ${editor.describe()}`.trim());
  }
}
