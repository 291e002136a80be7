// Counts a reader's active time on the pages that have no editor.

import { Clock } from "../annotation/clock.js";
import { request } from "../annotation/requests.js";
import { TIME_SENT_EVERY_MS } from "../annotation/wiring.js";

const { timeUrl } = document.querySelector("[data-time-url]").dataset;
const clock = new Clock();

function send() {
  const seconds = clock.take();
  if (seconds) request(timeUrl, { seconds }, { keepalive: true });
}

clock.restart(true);
addEventListener("visibilitychange", () => document.hidden && send());
setInterval(send, TIME_SENT_EVERY_MS);
