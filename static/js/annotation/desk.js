// A page around the editor: opening notes, and saving what is done to them. Annotators and readers each extend it.
//
// A subclass gives `editing(note)`, the rest of the editor's options, and `opened(news)`, which draws the rest of the page.

import { Clock } from "./clock.js";
import * as dialogs from "./dialogs.js";
import { announce } from "./dom.js";
import { Editor } from "./editor.js";
import { Outbox, keptChanges } from "./outbox.js";
import * as panels from "./panels.js";
import { request } from "./requests.js";

export class Desk {
  note = null;
  editor = null;
  outbox = null;
  failure = null; // Why a note could not be fetched, with a way to try again.
  clock = new Clock();
  moving = false;
  #behind = false; // Changes from an earlier visit are still to be saved, and are not in what is shown.

  constructor(setup, root) {
    Object.assign(this, { setup, root, labels: new Map(setup.labels.map((label) => [label.name, label])) });
  }

  /** Open the page's own note, and send what earlier visits left unsent on others. */
  async start() {
    const { api, home, user, draft } = this.setup;
    await this.go(`${api}${draft}/`);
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
    if (answer.problem) return location.assign(this.setup.exit ?? this.setup.home);
    this.#show(this.received(answer.data));
    const again = keep ? unsaved.filter(({ edits }) => edits.length) : [];
    if (again.length && this.note.finished) this.reopen();
    if (!this.note.finished) for (const { edits } of again) this.editor.draft.edit(edits);
    this.editor.cursor.select(null);
    this.editor.draw(again.length ? "Your changes are added to the saved version." : "This is the saved version.");
  }

  /** Why editing is not possible just now, if it is not. */
  refusal() {
    if (this.outbox.blocked || this.#behind) return "Decide about the unsaved changes first.";
    return this.moving ? "Waiting for the server." : "";
  }

  /** What stands beside a label's button. */
  countOf(label) {
    return String(this.editor.draft.spans.filter((span) => span.label === label && !span.unconfirmed).length || "");
  }

  /** A note as the server gave it, in the form that this page uses: with an `id`, and perhaps `finished`. */
  received(note) {
    return note;
  }

  #saving() {
    panels.drawSaving(this);
    if (this.#behind && !this.outbox.changes.length) this.go(this.outbox.url);
  }

  /** Leave this note once all of it is saved, and fetch another. */
  async go(url, body, news = "") {
    if (this.moving) return;
    this.moving = true;
    this.sendTime();
    const answer = !this.outbox || (await this.outbox.flush()) ? await this.#fetch(url, body) : null;
    this.moving = false;
    this.failure = answer?.problem ? { ...answer, retry: () => this.go(url, body, news) } : null;
    if (!answer || answer.problem) panels.drawSaving(this);
    else if (answer.data) this.#show(this.received(answer.data), news);
    else location.assign(this.setup.exit ?? this.setup.home);
  }

  async #fetch(url, body) {
    const answer = await request(url, body);
    if (!answer.data) return answer;
    // Changes that a closed or reloaded tab left unsent go first.
    const left = new Outbox({ user: this.setup.user, url: `${this.setup.api}${this.received(answer.data).id}/` });
    return left.changes.length && (await left.flush()) ? request(left.url) : answer;
  }

  #show(note, news = "") {
    const { api, home, user } = this.setup;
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
      refusal: () => this.refusal(),
      onEdit: (edits) => this.outbox.push({ edits, seconds: this.clock.take() }),
      ...this.editing(note),
    });
    this.outbox.send();
    this.clock.restart(!note.finished);
    this.root.focus({ preventScroll: true });
    this.opened(news);
  }
}
