// The dialog in which a reader searches the whole corpus.

import { button, byId, choose, counted, element } from "../annotation/dom.js";
import { request } from "../annotation/requests.js";

const PAUSE_MS = 150;
const PROBLEMS = {
  offline: "The server cannot be reached. Try again in a moment.",
  "signed-out": "Your sign-in has expired. Sign in again in a new tab.",
};

/** Opens on `selected`, or else on the last search. Resolves to the {note, start, end} that was chosen, or to null. */
export async function searchCorpus(url, selected) {
  const [dialog, field, status, list] = ["searching", "query", "search-status", "search-results"].map(byId);
  let [chosen, asked, latest, timer] = [null, null, 0, 0];

  const entry = ({ number, patient, count, hits, marked }) => {
    const open = ({ start, end }) => {
      chosen = { note: number, start, end };
      dialog.close();
    };
    const line = (hit, index) => {
      const found = element("strong", { className: "hit" }, hit.text);
      const badge = marked[index] && element("span", { className: "badge info" }, "Marked");
      const properties = { type: "button", className: "passage", translate: false, onclick: () => open(hit) };
      return element("button", properties, hit.before, found, hit.after, " ", badge);
    };
    const about = element("span", {}, `Patient ${patient} · ${counted(count, "hit")}`);
    const head = element("p", { className: "result-head" }, element("strong", {}, `Note ${number}`), about);
    return element("li", {}, head, ...hits.map(line));
  };

  const run = async (page = 1) => {
    const [turn, query] = [++latest, field.value.trim()];
    asked = query;
    const { data, problem, detail } = query ? await request(url, { query, page }) : {};
    if (turn !== latest) return;
    if (page === 1) list.replaceChildren();
    if (!data) return (status.textContent = PROBLEMS[problem] ?? detail ?? "");
    const where = `${counted(data.notes, "note")} of ${counted(data.patients, "patient")}`;
    status.textContent = data.count ? `${counted(data.count, "hit")} in ${where}.` : "No note has that.";
    const entries = data.results.map(entry);
    list.querySelector(".more")?.remove();
    list.append(...entries);
    if (page > 1) entries[0]?.querySelector("button")?.focus();
    if (data.next_page) list.append(element("li", { className: "more" }, button("More notes", () => run(data.next_page))));
  };

  if (selected) field.value = selected.replace(/\s+/g, " ").slice(0, field.maxLength);
  field.oninput = () => {
    clearTimeout(timer);
    // The same list drawn again would swallow a click that had begun on it.
    if (field.value.trim() !== asked) timer = setTimeout(run, PAUSE_MS);
  };
  field.onkeydown = (event) => event.key === "Enter" && !event.isComposing && (event.preventDefault(), run());
  list.replaceChildren();
  const closed = choose(dialog);
  field.select();
  run();
  await closed;
  clearTimeout(timer);
  latest++; // An answer that comes late must not draw over the next search.
  return chosen;
}
