// Building the page's parts. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(text, onclick, key = "") {
  const hint = key && element("kbd", { ariaHidden: "true" }, key);
  return element("button", { type: "button", className: "small", onclick }, text, hint);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const quoted = (string) => `“${string.length > 60 ? `${string.slice(0, 28)} … ${string.slice(-28)}` : string}”`;

/** Have a screen reader say this. A new element each time, so that the same words twice are said twice. */
export function announce(message) {
  byId("spoken").replaceChildren(element("p", {}, message));
}

/** Show a dialog. Resolves to the value of the button that closed it, or "" after Escape. */
export function choose(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
