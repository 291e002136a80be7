// A judge's answers on one note: the keys that give them, and saving each as it is given.

const form = document.getElementById("answers");
const status = document.getElementById("saving");
const groups = [...form.querySelectorAll("fieldset")];
const scales = groups.slice(1);
const RETRY_MS = 3000;

let unsaved = false;
let queue = Promise.resolve();
let latest = 0;
let retry;

// One request at a time, each with all the answers as they then stand, so an older one never lands on a newer.
function save() {
  const turn = ++latest;
  queue = queue.then(async () => {
    if (!unsaved) return;
    clearTimeout(retry);
    const body = new URLSearchParams(new FormData(form));
    const answer = await fetch(location.pathname, { method: "POST", body, keepalive: true }).catch(() => null);
    if (answer?.status === 204) {
      unsaved = `${body}` !== `${new URLSearchParams(new FormData(form))}`;
      if (!unsaved) tell("Saved");
      return;
    }
    if (turn !== latest) return; // Another try follows at once, and may succeed.
    if (!answer || answer.status >= 500) {
      tell("Not saved yet: the server cannot be reached. Trying again…", "problem");
      retry = setTimeout(save, RETRY_MS);
    } else {
      tell("Not saved. Reload the page to see why.", "problem");
    }
  });
  return queue;
}

function tell(words, look = "muted") {
  status.textContent = words;
  status.className = look;
}

const isOpen = (group) => !group.querySelector(":checked");
const enter = (group) => (group.querySelector(":checked") ?? group.querySelector("input")).focus({ preventScroll: true });

form.addEventListener("change", () => {
  unsaved = true;
  tell("Saving…");
  save();
});

// The page stays until its answers are safe. Going on with a question open takes a second press.
let warned = false;
form.addEventListener("submit", async (event) => {
  const open = groups.find(isOpen);
  if (unsaved) {
    event.preventDefault();
    tell("Saving…");
    await save();
    if (!unsaved) setTimeout(() => form.requestSubmit(event.submitter));
  } else if (event.submitter?.id === "next" && open && !warned) {
    event.preventDefault();
    warned = true;
    tell("A question is still open. Answer it, or go on again to leave it for later.", "problem");
    enter(open);
  }
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !/^[a-z0-9]$/i.test(event.key)) return;
  const current = scales.find((group) => group.contains(document.activeElement)) ?? scales.find(isOpen) ?? scales[0];
  const target = (/\d/.test(event.key) ? current : form).querySelector(`[aria-keyshortcuts="${event.key.toLowerCase()}"]`);
  if (!target) return;
  event.preventDefault();
  target.click();
  const group = target.closest("fieldset");
  if (!group) return;
  const following = groups[groups.indexOf(group) + 1];
  if (following) enter(following);
  else document.getElementById("next").focus({ preventScroll: true });
});
