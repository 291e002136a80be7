// Changes on their way to the server: sent in order, and kept in the browser until it has confirmed them.
//
// Each has a key, by which the server applies it once however many tabs send it, and names the revision that it was
// made to. What is kept is offsets and labels, never a note's text, nor a reader's reason, which may quote it.

import { confirmed } from "./draft.js";
import { request } from "./requests.js";

const PREFIX = "clinsynth.change.1";
const RETRY_MS = 2000;
const KEEPALIVE_EDITS = 100; // Browsers finish only small requests after their page has closed.

const newKey = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
const bare = (span) => span && { ...confirmed(span), unconfirmed: !!span.unconfirmed };
const withoutReasons = (name, value) => (name === "reason" ? undefined : value);
const matters = (change) => change.edits.length > 0 || !!change.action;

/** A browser may have its storage full or turned off. Changes then wait in memory, and leaving the page warns. */
function withStorage(work) {
  try {
    return work(localStorage);
  } catch {
    return null;
  }
}

/** A person's changes that some tab has not got confirmed, oldest first. */
export function keptChanges(user) {
  const names = withStorage((storage) => Object.keys(storage).filter((name) => name.startsWith(`${PREFIX}.${user}.`)));
  const changes = (names ?? []).map((name) => withStorage((storage) => JSON.parse(storage.getItem(name))));
  return changes.filter(Boolean).sort((one, other) => one.at - other.at);
}

export class Outbox {
  problem = null;
  detail = "";
  #sending = false;
  #timer = 0;
  #waiters = [];

  /** `url` is the draft's. The outbox takes over what was kept for it. */
  constructor({ user, url, revision = 0, onStatus = () => {} }) {
    Object.assign(this, { user, url, revision, onStatus });
    this.changes = keptChanges(user).filter((change) => change.url === url);
  }

  get unsaved() {
    return this.changes.filter(matters).length;
  }

  /** Whether sending has stopped until the person decides what to do. */
  get blocked() {
    return this.problem === "stale" || this.problem === "refused";
  }

  /** `edits` are {before, after}, either of which may be missing. */
  push({ edits = [], action, seconds = 0 }) {
    const at = Math.max(Date.now(), (this.changes.at(-1)?.at ?? 0) + 1);
    const plain = edits.map(({ before, after }) => ({ before: bare(before), after: bare(after) }));
    const change = { key: newKey(), url: this.url, at, revision: this.revision, edits: plain, action, seconds };
    if (matters(change)) this.revision++;
    this.changes.push(change);
    withStorage((storage) => storage.setItem(this.#name(change), JSON.stringify(change, withoutReasons)));
    this.onStatus();
    if (!this.problem) this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    while (this.changes.length) {
      const [change] = this.changes;
      const { key, revision, action, seconds, edits } = change;
      const [remove, add] = ["before", "after"].map((side) => edits.map((edit) => edit[side]).filter(Boolean));
      const body = { key, revision, action, seconds, remove, add };
      const answer = await request(`${this.url}changes/`, body, { keepalive: edits.length < KEEPALIVE_EDITS });
      const onlyTimeRefused = answer.problem === "refused" && !matters(change);
      Object.assign(this, { problem: onlyTimeRefused ? null : (answer.problem ?? null), detail: answer.detail });
      if (this.problem) break;
      this.#forget(change);
      this.onStatus();
    }
    this.#sending = false;
    if (this.problem && !this.blocked) this.#timer = setTimeout(() => this.send(), RETRY_MS);
    else for (const resolve of this.#waiters.splice(0)) resolve(!this.problem);
    this.onStatus();
  }

  /** Resolves to true once everything is saved, however long that takes, or to false if it needs a decision. */
  flush() {
    const done = new Promise((resolve) => this.#waiters.push(resolve));
    this.send();
    return done;
  }

  /** Give up the changes that are left, and return them. */
  empty() {
    const left = [...this.changes];
    for (const change of left) this.#forget(change);
    this.problem = null;
    return left;
  }

  #forget(change) {
    this.changes = this.changes.filter((other) => other !== change);
    withStorage((storage) => storage.removeItem(this.#name(change)));
  }

  #name(change) {
    return `${PREFIX}.${this.user}.${change.key}`;
  }
}
