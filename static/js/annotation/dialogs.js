// The editor's dialogs.

import { byId, choose, element, quoted } from "./dom.js";
import { request } from "./requests.js";

const UNSENT = {
  offline: "The server cannot be reached. Your question is still here: send it again in a moment.",
  "signed-out": "Your sign-in has expired. Sign in again in a new tab, then send it.",
};

/** Resolves to the name of the label that was typed or chosen, or to "". */
export async function pickLabel(labels) {
  const [dialog, search, list] = ["picker", "label-search", "label-list"].map(byId);
  const filter = () => {
    const typed = search.value.trim().toLowerCase();
    const found = [...labels.values()].filter(({ title, name }) => `${title} ${name}`.toLowerCase().includes(typed));
    const starts = ({ title }) => title.toLowerCase().startsWith(typed);
    found.sort((one, other) => starts(other) - starts(one));
    list.replaceChildren(...found.map(({ title, name }) => element("option", { value: name }, title)));
    list.selectedIndex = 0;
  };
  search.value = "";
  search.oninput = filter;
  search.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by) list.selectedIndex = Math.min(Math.max(list.selectedIndex + by, 0), list.length - 1);
  };
  list.ondblclick = () => dialog.close("tag");
  list.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    dialog.close("tag");
  };
  filter();
  return (await choose(dialog)) ? list.value : "";
}

/** Resolves to the question once the server has it, or to null. A question may quote the note, so it is never kept. */
export async function askQuestion(url, editor) {
  const [dialog, field, problem] = ["asking", "question", "question-problem"].map(byId);
  const { range } = editor.cursor;
  let asked = null;
  byId("question-about").textContent = range ? `About ${quoted(editor.text.slice(range))}.` : "About the whole note.";
  problem.textContent = "";
  field.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
  };
  field.form.onsubmit = async (event) => {
    if (event.submitter?.formNoValidate) return;
    event.preventDefault();
    const answer = await request(url, { text: field.value, ...range });
    problem.textContent = UNSENT[answer.problem] ?? answer.detail ?? "";
    if (answer.problem) return;
    [asked, field.value] = [answer.data, ""];
    dialog.close();
  };
  await choose(dialog);
  return asked;
}

/** The part of the guidelines that is about a label. */
export function adviceOn(label) {
  return [...byId("guidelines").querySelectorAll("[data-advice]")].find((one) => one.dataset.advice === label);
}

/** Opens at the advice for a label, if one is given. */
export function showGuidelines(label) {
  const closed = choose(byId("guidelines"));
  adviceOn(label)?.scrollIntoView({ block: "center" });
  return closed;
}
