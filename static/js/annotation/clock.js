// Active time: what passes between a person's actions while the page is in view. A long pause counts as a minute.

const LONGEST_PAUSE_MS = 60_000;

export class Clock {
  #last = null;
  #counted = 0;
  #running = false;

  constructor() {
    for (const type of ["keydown", "pointerdown", "pointermove", "wheel", "visibilitychange"]) {
      addEventListener(type, () => this.#tick(), { capture: true, passive: true });
    }
  }

  restart(running) {
    [this.#running, this.#last, this.#counted] = [running, null, 0];
    this.#tick();
  }

  /** The seconds since they were last taken. */
  take() {
    const seconds = Math.round(this.#counted) / 1000;
    this.#counted = 0;
    return seconds;
  }

  #tick() {
    const now = performance.now();
    if (this.#last !== null) this.#counted += Math.min(now - this.#last, LONGEST_PAUSE_MS);
    this.#last = this.#running && !document.hidden ? now : null;
  }
}
