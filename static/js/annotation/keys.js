// The keyboard. Labels own the bare letters and digits, so no command uses one.

const MOVES = {
  ArrowRight: ["word", 1],
  ArrowLeft: ["word", -1],
  ArrowDown: ["line", 1],
  ArrowUp: ["line", -1],
  PageDown: ["line", 12],
  PageUp: ["line", -12],
  End: ["edge", 1],
  Home: ["edge", -1],
};

// By the character that is typed, wherever a keyboard has it.
const SIGNS = {
  "]": ({ editor }) => editor.jump(1, true),
  "[": ({ editor }) => editor.jump(-1, true),
  ",": ({ editor }) => editor.nudge("end", -1),
  ".": ({ editor }) => editor.nudge("end", 1),
  "<": ({ editor }) => editor.nudge("start", -1),
  ">": ({ editor }) => editor.nudge("start", 1),
  "+": ({ editor }) => editor.takeOffers(),
  "=": ({ editor }) => editor.takeOffers(),
  "/": (page) => page.pickLabel(),
  "?": (page) => page.showGuidelines(),
  "!": (page) => page.ask(),
};

const CHORDS = {
  " ": ({ editor }) => editor.jump(1),
  "Shift+ ": ({ editor }) => editor.jump(-1),
  Enter: (page) => (page.note.finished ? page.reopen() : page.editor.accept()),
  "Shift+Enter": (page) => page.confirmAll(),
  "Ctrl+Enter": (page) => page.finish(),
  Delete: ({ editor }) => editor.remove(),
  Backspace: ({ editor }) => editor.remove(),
  Escape: ({ editor }) => editor.release(),
  "Ctrl+z": ({ editor }) => editor.travel("undo"),
  "Ctrl+Shift+z": ({ editor }) => editor.travel("redo"),
  "Ctrl+y": ({ editor }) => editor.travel("redo"),
  "Ctrl+Home": ({ editor }) => editor.move("note", -1),
  "Ctrl+End": ({ editor }) => editor.move("note", 1),
  "Ctrl+Shift+ArrowRight": ({ editor }) => editor.extend("space", 1),
  "Ctrl+Shift+ArrowLeft": ({ editor }) => editor.extend("space", -1),
  "Alt+ArrowUp": (page) => page.turnTo("previous"),
  "Alt+ArrowDown": (page) => page.turnTo("following"),
};

// Held down, these would decide on things that nobody has looked at.
const NEVER_REPEATED = new Set(["Enter", "Delete", "Backspace"]);

/** The command for a key press, as a function of the page, if it has one. */
export function commandFor(event, labels) {
  // Some keyboards type signs with AltGr or Option. Windows reports AltGr as Ctrl and Alt together.
  const control = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!control && Object.hasOwn(SIGNS, event.key)) return SIGNS[event.key];
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const chord = CHORDS[`${control ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`];
  if (chord) return event.repeat && NEVER_REPEATED.has(key) ? () => {} : chord;
  if (control || event.altKey) return null;
  if (MOVES[key]) return ({ editor }) => editor[event.shiftKey ? "extend" : "move"](...MOVES[key]);
  const label = [...labels.values()].find((one) => one.key === key);
  return label && (({ editor }) => editor.tag(label.name));
}
