// Tells whether the page is still on its way to another state.

/* exported hasShortTimer, isAnimating, loaded */

/** Stands in for a frame when the browser draws none. */
const MAX_FRAME_MS = 250;

async function loaded() {
  // A page can swallow its load event, but not its state.
  while (document.readyState !== "complete") await nextFrame();
}

function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, MAX_FRAME_MS);
  });
}

/**
 * Whether an animation that will end is running on the element or on something around it.
 * @param {Element} element
 */
function isAnimating(element) {
  return lineage(element)
    .flatMap((each) => each.getAnimations())
    .filter(({ playState, timeline }) => playState === "running" && timeline === document.timeline)
    .some(({ effect }) => effect?.getComputedTiming().endTime !== Infinity);
}

/** Asks timers.js. */
function hasShortTimer() {
  return !window.dispatchEvent(new Event("muster-idle", { cancelable: true }));
}
