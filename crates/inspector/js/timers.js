// Runs in the page's own world before its scripts, and tells the probe whether a timer is still
// to fire. A page that tampers with this changes how long the probe waits, not what it sees.

(() => {
  // A longer timer more likely ends a state, as a toast's does, than leads up to one.
  const SHORT_TIMER_MS = 500;
  // Up to here, a timer set at load could fire while a step waits for the effect of a click.
  const LATE_TIMER_MS = 3000;
  // Timers that keep setting the next one are a clock, and lead up to nothing.
  const MAX_CHAIN = 4;
  /** @type {Set<{delay: number}>} */
  const pending = new Set();
  let chain = 0;

  window.setTimeout = new Proxy(window.setTimeout, {
    apply(setTimeout, _, args) {
      const [handler, ...rest] = args;
      const link = chain + 1;
      /** @param {unknown[]} values */
      const run = (...values) => {
        chain = link;
        try {
          Reflect.apply(handler, window, values);
        } finally {
          // Later than the handler's own promises, through which a chain may also run.
          queueMicrotask(() => queueMicrotask(() => (chain = 0)));
        }
      };
      const id = Reflect.apply(setTimeout, window, typeof handler === "function" ? [run, ...rest] : args);
      const timer = { delay: Number(args[1]) || 0 };
      if (timer.delay <= LATE_TIMER_MS && link <= MAX_CHAIN) {
        pending.add(timer);
        // Timers of equal delay fire in the order in which they were set.
        setTimeout(() => pending.delete(timer), timer.delay);
      }
      return id;
    },
  });

  // Worlds share nothing but the DOM, so the question is an event and the answer is its veto.
  window.addEventListener("muster-short-timer", (event) => {
    if ([...pending].some(({ delay }) => delay <= SHORT_TIMER_MS)) event.preventDefault();
  });
  window.addEventListener("muster-late-timer", (event) => {
    if (pending.size > 0) event.preventDefault();
  });
})();
