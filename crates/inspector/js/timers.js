// Runs in the page's own world before its scripts, and tells the probe whether a short timer is
// still to fire. A page that tampers with this changes how long the probe waits, not what it sees.

(() => {
  // A longer timer more likely ends a state, as a toast's does, than leads up to one.
  const SHORT_TIMER_MS = 500;
  let pending = 0;

  window.setTimeout = new Proxy(window.setTimeout, {
    apply(setTimeout, _, args) {
      const id = Reflect.apply(setTimeout, window, args);
      const delay = Number(args[1]) || 0;
      if (delay <= SHORT_TIMER_MS) {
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
