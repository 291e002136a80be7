// The page around the editor: opening notes, saving, finishing and moving on.

import { Clock } from "./clock.js";
import * as dialogs from "./dialogs.js";
import { announce, byId, choose, counted } from "./dom.js";
import { Editor } from "./editor.js";
import { Outbox, keptChanges } from "./outbox.js";
import * as panels from "./panels.js";
import { Disputes, suggestions } from "./proposals.js";
import { request } from "./requests.js";

export class Workbench {
  note = null;
  editor = null;
  outbox = null;
  failure = null; // Why a note could not be fetched, with a way to try again.
  clock = new Clock();
  #moving = false;
  #trail = [];
  #behind = false; // Changes from an earlier visit are still to be saved, and are not in what is shown.

  constructor(setup, root) {
    Object.assign(this, { setup, root, labels: new Map(setup.labels.map((label) => [label.name, label])) });
  }

  /** Open the page's own note, and send what earlier visits left unsent on others. */
  async start() {
    const { api, home, user, draft } = this.setup;
    await this.#go(`${api}${draft}/`);
    const others = new Set(keptChanges(user).map(({ url }) => url));
    others.delete(`${api}${draft}/`);
    const stuck = [];
    for (const url of others) {
      const saved = await new Outbox({ user, url }).flush();
      if (!saved && url.startsWith(api)) stuck.push(home + url.slice(api.length));
    }
    panels.drawElsewhere(stuck);
  }

  /** Send the active time that no change has carried yet. */
  sendTime() {
    const seconds = this.outbox && !this.outbox.problem ? this.clock.take() : 0;
    if (seconds) this.outbox.push({ seconds });
  }

  async finish() {
    const { note, editor } = this;
    if (this.#moving) return;
    if (!note.finished) {
      if (this.#refusal()) return editor.draw(this.#refusal());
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
    if (this.#moving || this.#behind || this.outbox.blocked) return;
    if (this.note.progress?.is_practice) return this.editor.draw(this.#refusal());
    this.#setFinished(false, "reopen");
    this.editor.draw("Reopened. Finish it again when you are done.");
  }

  confirmAll() {
    if (this.setup.adjudicating) this.editor.draw("Each conflict needs a decision of its own.");
    else if (this.editor.draft.unconfirmed.length) this.editor.decideAll(true);
  }

  turnTo(side) {
    if (this.note[side]) this.#go(`${this.setup.api}${this.note[side]}/`);
    else this.editor.draw(side === "previous" ? "This is your first note here." : "Finish this note to get another.");
  }

  async ask() {
    if (this.setup.adjudicating || this.#moving) return;
    const asked = await dialogs.askQuestion(`${this.outbox.url}questions/`, this.editor);
    if (!asked) return this.editor.draw();
    this.note.questions.push(asked);
    panels.drawNotices(this);
    await this.#next("Your question is sent, and that note is set aside.");
  }

  async pickLabel() {
    const label = await dialogs.pickLabel(this.labels);
    if (label) this.editor.tag(label);
    else this.editor.draw();
  }

  async showGuidelines() {
    await dialogs.showGuidelines(this.editor.cursor.span?.label);
    this.editor.draw();
  }

  /** After a conflict or a refusal: show what is saved and, if asked to, make the unsaved changes again on that. */
  async resolve(keep) {
    const { outbox } = this;
    const answer = await request(outbox.url);
    if (answer.problem && (keep || answer.problem !== "refused")) return announce("The saved version cannot be fetched.");
    const skipped = outbox.problem === "refused" ? 1 : 0;
    const unsaved = outbox.empty().slice(skipped);
    if (answer.problem) return location.assign(this.setup.home);
    this.#show(answer.data);
    const again = keep ? unsaved.filter(({ edits }) => edits.length) : [];
    if (again.length && this.note.finished) this.reopen();
    if (!this.note.finished) for (const { edits } of again) this.editor.draft.edit(edits);
    this.editor.cursor.select(null);
    this.editor.draw(again.length ? "Your changes are added to the saved version." : "This is the saved version.");
  }

  #saving() {
    panels.drawSaving(this);
    if (this.#behind && !this.outbox.changes.length) this.#go(this.outbox.url);
  }

  #refusal() {
    if (this.outbox.blocked || this.#behind) return "Decide about the unsaved changes first.";
    if (this.#moving) return "Waiting for the server.";
    if (!this.note.finished) return "";
    return `This note is finished.${this.note.progress?.is_practice ? "" : " Press Enter to reopen it."}`;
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
    return this.#go(`${this.setup.api}next/`, this.setup.adjudicating ? {} : { batch: this.note.batch }, news);
  }

  /** Leave this note once all of it is saved, and fetch another. */
  async #go(url, body, news = "") {
    if (this.#moving) return;
    this.#moving = true;
    this.sendTime();
    const answer = !this.outbox || (await this.outbox.flush()) ? await this.#fetch(url, body) : null;
    this.#moving = false;
    this.failure = answer?.problem ? { ...answer, retry: () => this.#go(url, body, news) } : null;
    if (!answer || answer.problem) panels.drawSaving(this);
    else if (answer.data) this.#show(answer.data, news);
    else location.assign(this.setup.home);
  }

  async #fetch(url, body) {
    const answer = await request(url, body);
    if (!answer.data) return answer;
    // Changes that a closed or reloaded tab left unsent go first.
    const left = new Outbox({ user: this.setup.user, url: `${this.setup.api}${answer.data.id}/` });
    return left.changes.length && (await left.flush()) ? request(left.url) : answer;
  }

  #show(note, news = "") {
    const { api, home, user, adjudicating } = this.setup;
    if (adjudicating) {
      if (!this.#trail.includes(note.id)) this.#trail.push(note.id);
      const place = this.#trail.indexOf(note.id);
      Object.assign(note, { previous: this.#trail[place - 1], following: this.#trail[place + 1] });
    }
    if (note.id !== this.note?.id) scrollTo(0, 0);
    history.replaceState(null, "", `${home}${note.id}/`);
    this.note = note;
    const onStatus = () => this.#saving();
    this.outbox = new Outbox({ user, url: `${api}${note.id}/`, revision: note.revision, onStatus });
    this.#behind = this.outbox.unsaved > 0;
    this.editor = new Editor({
      root: this.root,
      string: note.text,
      spans: note.spans,
      labels: this.labels,
      proposals: adjudicating ? new Disputes(note) : suggestions,
      refusal: () => this.#refusal(),
      onEdit: (edits) => this.outbox.push({ edits, seconds: this.clock.take() }),
      onDraw: () => panels.drawContext(this),
    });
    this.outbox.send();
    this.clock.restart(!note.finished);
    panels.drawHeading(this);
    panels.drawNotices(this);
    this.root.focus({ preventScroll: true });
    const [first] = this.editor.draft.unconfirmed;
    if (adjudicating && first) this.editor.cursor.select(first, first);
    this.editor.draw(news);
    const undecided = first ? `, ${counted(this.editor.draft.unconfirmed.length, this.editor.proposals.noun)}` : "";
    const answered = note.questions?.some(({ answer }) => answer) ? " Your question is answered, above the note." : "";
    const size = counted(this.editor.text.words.length, "word");
    announce(`${news} Note ${note.number}: ${size}${undecided}.${answered} ${this.editor.describe()}`.trim());
  }
}
