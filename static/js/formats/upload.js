// Sends the chosen files with a progress bar. A folder goes in several requests, each file named by its path within it.

const form = document.getElementById("upload");
const [files, folder, sending, stop, error] = ["files", "folder", "sending", "stop", "upload-error"].map((id) =>
  document.getElementById(id),
);
const submit = form.querySelector("button.primary");
const token = form.elements.csrfmiddlewaretoken.value;
let request = null;

class Stopped extends Error {}

document.getElementById("folder-field").hidden = !("webkitdirectory" in folder);
document.getElementById("folder-button").addEventListener("click", () => folder.click());
files.addEventListener("change", () => keepOnly(files));
folder.addEventListener("change", () => keepOnly(folder));
stop.addEventListener("click", () => request?.abort());
addEventListener("pageshow", () => busy(false));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const chosen = [...files.files, ...folder.files];
  const size = sizeOf(chosen);
  if (!chosen.length) return fail("Choose a file first.");
  if (size > Number(form.dataset.mostBytes)) return fail(form.dataset.tooLarge);
  error.hidden = true;
  busy(true);
  const step = Number(form.dataset.filesAtOnce);
  let links = null;
  let sent = 0;
  try {
    for (let start = 0; start < chosen.length; start += step) {
      const part = chosen.slice(start, start + step);
      const partSize = sizeOf(part);
      const more = start + step < chosen.length;
      links = await send(links?.add ?? form.action, part, more, (share) => show((sent + share * partSize) / (size || 1)));
      sent += partSize;
    }
    stop.hidden = true;
    sending.lastElementChild.textContent = "Reading the files…";
    location.assign(links.preview);
  } catch (reason) {
    if (links) fetch(links.discard, { method: "POST", headers: { "X-CSRFToken": token } }).catch(() => {});
    busy(false);
    if (!(reason instanceof Stopped)) fail(reason.message);
  }
});

function send(url, part, more, onProgress) {
  const body = new FormData();
  body.append("csrfmiddlewaretoken", token);
  if (more) body.append("more", "1");
  for (const file of part) body.append("file", file, encodeURIComponent(file.webkitRelativePath || file.name));
  return new Promise((resolve, reject) => {
    request = new XMLHttpRequest(); // `fetch` reports no progress.
    request.open("POST", url);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.addEventListener("progress", (event) => onProgress(event.loaded / event.total));
    request.addEventListener("abort", () => reject(new Stopped()));
    request.addEventListener("error", () =>
      reject(new Error("The upload broke off. Check the connection, and that the files have not moved or changed.")),
    );
    request.addEventListener("load", () => (request.status === 200 ? resolve(request.response) : reject(refusal())));
    request.send(body);
  });
}

function refusal() {
  if (request.status === 401) return new Error("You have been signed out. Reload this page, and sign in again.");
  if (request.response?.detail) return new Error(request.response.detail);
  if (request.status === 413) return new Error("A proxy in front of the server takes no upload this large.");
  return new Error(`The server refused the upload (${request.status}). Reload this page, and try again.`);
}

function keepOnly(input) {
  (input === files ? folder : files).value = "";
  const count = folder.files.length;
  const name = folder.files[0]?.webkitRelativePath.split("/")[0];
  document.getElementById("folder-chosen").textContent = count ? `${name}: ${count} file${count === 1 ? "" : "s"}` : "";
}

function sizeOf(list) {
  return list.reduce((sum, file) => sum + file.size, 0);
}

function show(share) {
  sending.firstElementChild.value = share;
  sending.lastElementChild.textContent = `${Math.floor(share * 100)}% sent`;
}

function busy(is) {
  submit.disabled = files.disabled = folder.disabled = is;
  sending.hidden = stop.hidden = !is;
  show(0);
}

function fail(message) {
  error.textContent = message;
  error.hidden = false;
}
