// Connects a desk to the keyboard, the mouse and the browser's comings and goings.

import { byId } from "./dom.js";
import { commandFor } from "./keys.js";

export const TIME_SENT_EVERY_MS = 30_000;

const BUTTONS = {
  finish: (page) => page.finish(),
  undo: ({ editor }) => editor.travel("undo"),
  redo: ({ editor }) => editor.travel("redo"),
  previous: (page) => page.turnTo("previous"),
  following: (page) => page.turnTo("following"),
  guide: (page) => page.showGuidelines(),
};

/** Start the page. `buttons` are its own commands by their buttons' ids, and `ownCommandFor` those of its own keys. */
export function connect(page, buttons, ownCommandFor = () => null) {
  const { root } = page;

  document.addEventListener("keydown", (event) => {
    // Links, buttons and fields keep their own keys.
    if (!page.editor || event.isComposing || ![root, document.body].includes(event.target)) return;
    const command = commandFor(event, page.labels) ?? ownCommandFor(event);
    if (!command) return;
    event.preventDefault();
    page.editor.pickUp();
    command(page);
  });

  root.addEventListener("mousedown", (down) => {
    if (down.button || !page.editor) return;
    // Pressing on selected text would otherwise start dragging it away.
    if (!down.shiftKey) page.editor.selection.paint(null);
    const onSpan = !!down.target.closest("mark:not(.offered)");
    const release = (up) => page.editor.pickUp({ exact: up.altKey, onSpan, clicked: true });
    addEventListener("mouseup", release, { once: true });
  });

  // A button of the workbench acts on the selection, and hands the keyboard back to the note.
  const workbench = byId("workbench");
  workbench.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  workbench.addEventListener(
    "click",
    (event) => {
      const button = event.target.closest("button");
      if (!button || !page.editor) return;
      page.editor.pickUp();
      root.focus({ preventScroll: true });
      if (button.closest("#labels")) page.editor.tag(button.value);
      else (buttons[button.id] ?? BUTTONS[button.id])?.(page);
    },
    { capture: true },
  );

  for (const type of ["online", "focus"]) addEventListener(type, () => page.outbox?.blocked || page.outbox?.send());
  addEventListener("beforeunload", (event) => page.outbox?.unsaved && event.preventDefault());
  addEventListener("visibilitychange", () => document.hidden && page.sendTime());
  setInterval(() => page.sendTime(), TIME_SENT_EVERY_MS);

  page.start();
}
