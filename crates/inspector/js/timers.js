// Runs in the page's own world before its scripts, and tells the probe whether a short timer is
// still to fire. A page that tampers with this changes how long the probe waits, not what it sees.

(() => {
  // A longer timer more likely ends a state, as a toast's does, than leads up to one.
  const SHORT_TIMER_MS = 500;
  // Timers that keep setting the next one are a clock, and lead up to nothing.
  const MAX_CHAIN = 4;
  let pending = 0;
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
      const delay = Number(args[1]) || 0;
      if (delay <= SHORT_TIMER_MS && link <= MAX_CHAIN) {
        pending += 1;
        // Timers of equal delay fire in the order in which they were set.
        setTimeout(() => (pending -= 1), delay);
      }
      return id;
    },
  });

  // Worlds share nothing but the DOM, so the question is an event and the answer is its veto.
  window.addEventListener("muster-idle", (event) => {
    if (pending > 0) event.preventDefault();
  });
})();
