// The reader's editor.

import { byId } from "../annotation/dom.js";
import { connect } from "../annotation/wiring.js";
import { ReadingDesk } from "./reading_desk.js";

const page = new ReadingDesk(JSON.parse(byId("setup").textContent), byId("note"));
const confidences = Object.keys(page.setup.confidences);

// Kinds have the digits, which leaves the letters free. A confidence goes by its initial.
const KEYS = {
  ...Object.fromEntries(confidences.map((confidence) => [confidence[0], () => page.rate(confidence)])),
  r: () => page.ask(),
  f: () => page.search(),
};
const BUTTONS = {
  ...Object.fromEntries(confidences.map((confidence) => [`confidence-${confidence}`, () => page.rate(confidence)])),
  search: () => page.search(),
};

connect(page, BUTTONS, (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  return plain && event.key.length === 1 ? KEYS[event.key.toLowerCase()] : null;
});
