// Runs before each page of a browser test, and tells Playwright how far the page has got.

(() => {
  // A click returns when the next page begins to arrive. Playwright does not act on a control that is disabled, so
  // this keeps it from using one whose script has not run yet.
  new MutationObserver((_, observer) => {
    if (!document.documentElement) return;
    document.documentElement.setAttribute("aria-disabled", "true");
    observer.disconnect();
  }).observe(document, { childList: true });

  // Short timers are work that is about to happen, such as an estimate after typing. Polls and retries are longer.
  const SHORT_MS = 1000;
  const due = new Set(["load"]);
  const [start, stop] = [setTimeout.bind(window), clearTimeout.bind(window)];
  const report = () => document.documentElement?.toggleAttribute("data-idle", !due.size);

  window.setTimeout = (work, delay, ...values) => {
    if (delay >= SHORT_MS) return start(work, delay, ...values);
    const timer = start(() => {
      window.clearTimeout(timer);
      work(...values);
    }, delay);
    due.add(timer);
    report();
    return timer;
  };
  window.clearTimeout = (timer) => {
    stop(timer);
    if (due.delete(timer)) report();
  };

  addEventListener("load", () => {
    document.documentElement.removeAttribute("aria-disabled");
    due.delete("load");
    report();
  });
})();
