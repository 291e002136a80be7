// The parts of the reader's page that an annotator's does not have.

import { byId, counted } from "../annotation/dom.js";

export function drawHeading({ note, setup, practising }) {
  byId("place").textContent = `${setup.name} · note ${note.number} of ${note.notes}`;
  byId("finished").hidden = !note.read;
  byId("finish").firstChild.data = practising ? "See the answers" : note.following ? "Next note" : "Finish reading";
  byId("previous").disabled = !note.previous;
  byId("following").disabled = !note.following;
  byId("tally").textContent = `${note.notes_read} read`;
  Object.assign(byId("progress"), { max: note.notes, value: note.notes_read });
  const textContent = `Patient ${note.patient}: ${counted(note.patient_notes.length, "note")}`;
  Object.assign(byId("patient"), { href: `${setup.patients}${note.patient}/`, textContent });
}

/** The confidence and the reason of the mark at the cursor. */
export function drawMark({ editor, note, setup }) {
  const { span } = editor.cursor;
  const idle = !span || note.finished;
  for (const confidence of Object.keys(setup.confidences)) {
    const control = byId(`confidence-${confidence}`);
    Object.assign(control, { disabled: idle, ariaPressed: String(span?.confidence === confidence) });
  }
  const reason = byId("reason");
  reason.disabled = idle;
  if (document.activeElement !== reason) reason.value = span?.reason ?? "";
}
