// Tells whether the page is still on its way to another state.

/* exported approach, hasLateTimer, hasShortTimer, isAnimating, loaded */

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

/**
 * Scrolls to an element that has its place in the page but does not show, since a page may fade it
 * in only once it is in view. Gives whether it did.
 * @param {Element} element
 */
async function approach(element) {
  if (isVisible(element) || !hasArea(element)) return false;
  const { top, bottom } = element.getBoundingClientRect();
  const isPinned = lineage(element).some((each) => ["fixed", "sticky"].includes(getComputedStyle(each).position));
  if (isPinned || (top >= 0 && bottom <= innerHeight)) return false;

  scrollBy({ top: top - Math.max(0, innerHeight - (bottom - top)) / 2, behavior: "instant" });
  // Observers are told in the order in which they were made, so the page's own have heard by then.
  await new Promise((resolve) => {
    new IntersectionObserver((_, observer) => resolve(observer.disconnect())).observe(element);
    setTimeout(resolve, MIN_FRAMES * MAX_FRAME_MS);
  });
  await nextFrame();
  return true;
}

function hasShortTimer() {
  return askTimers("muster-short-timer");
}

function hasLateTimer() {
  return askTimers("muster-late-timer");
}

/** @param {string} question An event that timers.js vetoes for a yes. */
function askTimers(question) {
  return !window.dispatchEvent(new Event(question, { cancelable: true }));
}
