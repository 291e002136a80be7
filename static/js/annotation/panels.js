// The parts of the page around the note. Each function redraws one from the page's state.

import { adviceOn } from "./dialogs.js";
import { button, byId, counted, element, quoted } from "./dom.js";

/** Redraw only when the words differ, so that a button keeps its focus and an alert is said once. */
export function fill(node, ...children) {
  const parts = children.filter(Boolean);
  const words = parts.map((part) => part.textContent ?? part).join("");
  if (node.getAttribute("role") !== "alert" || words !== node.textContent) node.replaceChildren(...parts);
  node.hidden = !parts.length;
}

export function drawHeading({ note, setup }) {
  const { progress } = note;
  byId("place").textContent = `${progress?.name ?? note.batch_name} · note ${note.number}`;
  byId("finished").hidden = !note.finished;
  byId("reopen").hidden = !note.finished || !!progress?.is_final;
  const finish = setup.adjudicating ? "Settle" : "Finish";
  byId("finish").firstChild.data = note.finished ? "Next note" : finish;
  byId("previous").disabled = !note.previous;
  byId("following").disabled = !note.following;
  const left = progress ? progress.open + progress.available : note.waiting;
  byId("tally").textContent = progress ? `${progress.finished} finished, ${left} to go` : `${left} to settle`;
  if (progress) Object.assign(byId("progress"), { max: progress.finished + left, value: progress.finished });
}

/** The bar under the note: where the cursor is, and what can be done there. */
export function drawContext(page) {
  const { editor, note } = page;
  const { range, span } = editor.cursor;
  const undecided = editor.draft.unconfirmed.length;
  const hint = range ? (span ? "" : " Press a label’s key.") : "Select with the mouse, or press an arrow key.";
  const here = editor.describe();
  const message = editor.offers.length || span?.unconfirmed ? "" : editor.message;
  byId("here").textContent = message || (here ? `${here}.` : "") + (note.finished ? "" : hint);
  const [offer] = editor.offers;
  const more = offer && `Tag ${counted(editor.offers.length, "more mention")} of ${quoted(editor.text.slice(offer))}`;
  const actions = [
    offer && Object.assign(button(more, () => editor.takeOffers(), "+"), { className: "small primary" }),
    span?.unconfirmed && button("Confirm", () => editor.accept(), "Enter"),
    span && button(span.unconfirmed ? "Reject" : "Delete", () => editor.remove(), "Del"),
    undecided > 0 && button(`Next of ${undecided} unconfirmed`, () => editor.jump(1), "Space"),
  ];
  fill(byId("choices"), ...(note.finished ? [] : actions));
  for (const control of byId("labels").querySelectorAll("button")) {
    const count = page.countOf(control.value);
    if (control.lastElementChild.textContent !== count) control.lastElementChild.textContent = count;
    control.classList.toggle("chosen", control.value === span?.label);
  }
  if (span) fill(byId("advice"), adviceOn(span.label)?.cloneNode(true));
  if (page.setup.adjudicating) drawConflict(page);
}

function drawConflict({ editor, note }) {
  const disputes = editor.proposals;
  const conflict = disputes.conflictAt(editor.cursor.range);
  const open = disputes.open(editor.draft);
  const names = note.annotators.map(({ name }) => name).join(" and ");
  const total = disputes.conflicts.length;
  const state = total ? `${open.length} of ${counted(total, "conflict")} left.` : "No conflicts.";
  const summary = element("p", { className: "help" }, `By ${names}. ${state}`);
  const side = (name, spans) => {
    const take = () => editor.decide(disputes.taking(conflict, spans, editor.draft), `Took: ${name}.`);
    const shown = spans.map((span) => {
      const className = `chip hue-${editor.labels.get(span.label)?.colour ?? "grey"}`;
      return element("span", { className }, `${quoted(editor.text.slice(span))} ${editor.titleOf(span)}`);
    });
    const chosen = disputes.authorOf(editor.cursor.span ?? {})?.name === name;
    const body = shown.length ? shown : [element("span", { className: "muted" }, "No span")];
    const properties = { type: "button", className: chosen ? "side chosen" : "side", onclick: take };
    return element("button", properties, element("strong", {}, name), ...body);
  };
  const versions = conflict ? note.annotators.map(({ id, name }) => [name, conflict.versions[id]]) : [];
  if (conflict && versions.every(([, spans]) => spans.length)) versions.push(["Neither", []]);
  fill(byId("conflict"), summary, ...versions.map((version) => side(...version)));
}

export function drawNotices({ note }) {
  const notice = (tone, ...children) => element("div", { className: `notice ${tone}` }, ...children);
  const questions = (note.questions ?? []).map(({ text, quote, answer, answered_by: manager }) =>
    notice(
      manager ? "success" : "info",
      element("p", {}, element("strong", {}, `You asked${quote ? ` about ${quoted(quote)}` : ""}: `), text),
      element("p", {}, element("strong", {}, manager ? `${manager.name} answered: ` : "No answer yet."), answer),
    ),
  );
  const stale = "An annotator changed this note after it was settled. Earlier decisions stand where nothing changed.";
  fill(byId("notices"), note.stale && notice("warning", stale), ...questions);
}

/** Whether the work is saved and, if it is not, why and what to do. */
export function drawSaving(page) {
  const { outbox, failure } = page;
  const unsaved = outbox?.unsaved ?? 0;
  const problem = outbox?.problem ?? failure?.problem;
  const [text, tone] = !unsaved ? ["Saved", "success"] : outbox.problem ? ["Not saved", "error"] : ["Saving…", ""];
  Object.assign(byId("saving"), { textContent: text, className: `badge ${tone}` });
  const changes = counted(unsaved, "change");
  const kept = unsaved ? ` ${changes} not saved yet: kept in this browser, and sent as soon as possible.` : "";
  const signIn = element("a", { href: byId("trouble").dataset.signIn, target: "_blank" }, "Sign in again in a new tab");
  const retry = failure && button("Try again", failure.retry);
  const discard = button("Discard mine", () => page.resolve(false));
  const parts = {
    offline: () => [`The server cannot be reached.${kept} `, retry],
    "signed-out": () => ["Your sign-in has expired. ", signIn, `, then come back.${kept} `, retry],
    stale: () => [
      `Conflict: this note was changed in another tab, or by someone else. Nothing was overwritten. ${changes} of yours not saved. `,
      button("Add mine to the saved version", () => page.resolve(true)),
      discard,
    ],
    refused: () =>
      outbox?.problem
        ? [
            `Not saved. ${outbox.detail} `,
            button("Try again", () => outbox.send()),
            unsaved > 1 && button("Skip that change, keep the rest", () => page.resolve(true)),
            discard,
          ]
        : [`${failure.detail} `, retry],
  };
  fill(byId("trouble"), ...(parts[problem]?.() ?? []));
}

export function drawElsewhere(links) {
  const notes = links.map((href, index) => element("a", { href }, `Open ${links.length > 1 ? `note ${index + 1}` : "it"}. `));
  const words = `${counted(links.length, "other note")} with changes that could not be saved. `;
  fill(byId("elsewhere"), ...(links.length ? [words, ...notes] : []));
}
