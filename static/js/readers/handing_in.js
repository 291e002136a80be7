// A stage is not handed in while this browser still holds changes to it: they would be locked out.

import { byId, element } from "../annotation/dom.js";
import { Outbox, keptChanges } from "../annotation/outbox.js";

const notice = byId("unsent");
const { user, api, pages } = notice.dataset;
const notes = [...new Set(keptChanges(user).map(({ url }) => url))].filter((url) => url.startsWith(api));
const outboxes = notes.map((url) => new Outbox({ user, url }));

if (outboxes.some((outbox) => outbox.unsaved)) {
  notice.closest("form").querySelector("button").disabled = true;
  notice.hidden = false;
  const stuck = [];
  for (const outbox of outboxes) if (!(await outbox.flush())) stuck.push(pages + outbox.url.slice(api.length));
  if (!stuck.length) location.reload();
  else notice.replaceChildren("Some changes need your decision. ", element("a", { href: stuck[0] }, "Open their note."));
} else {
  // Leaving a note always leaves its last seconds here. A reload for those would cancel a click on a link.
  for (const outbox of outboxes) outbox.send();
}
