// The annotator's and the adjudicator's editor.

import { byId } from "./dom.js";
import { connect } from "./wiring.js";
import { Workbench } from "./workbench.js";

connect(new Workbench(JSON.parse(byId("setup").textContent), byId("note")), {
  reopen: (page) => page.reopen(),
  ask: (page) => page.ask(),
});
