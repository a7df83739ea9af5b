// Tells whether the page is still on its way to another state.

/* exported approach, approachedOnce, hasLateTimer, hasShortTimer, isAnimating, loaded */

/** Stands in for a frame when the browser draws none. */
const MAX_FRAME_MS = 250;

/** @type {WeakSet<Element>} What an outline has scrolled to. It outlasts the outline's own script. */
const approachedOnce = new WeakSet();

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
 * Whether an animation that will end is running on the element, on something around it, or on
 * something inside it that may yet make it what it should be.
 * @param {Element} element
 */
function isAnimating(element, isWanting = false) {
  const inside = isWanting || !isVisible(element) ? descendantsOf(element) : [];
  return [...lineage(element), ...inside]
    .flatMap((each) => each.getAnimations().filter(({ timeline }) => timeline === each.ownerDocument.timeline))
    .some(({ playState, effect }) => playState === "running" && effect?.getComputedTiming().endTime !== Infinity);
}

/**
 * Scrolls to an element that has its place in the page but does not show, since a page may fade it
 * in only once it is in view. Gives whether it did.
 * @param {Element} element
 */
async function approach(element) {
  if (!isRendered(element) || isVisible(element)) return false;
  const { by } = obstacleTo(element);
  const faded = by && holds(element, by) && isRendered(by) ? by : element;
  if (!scrollToward(faded)) return false;
  // Observers are told in the order in which they were made, so the page's own have heard by then.
  await new Promise((resolve) => {
    new IntersectionObserver((_, observer) => resolve(observer.disconnect())).observe(faded);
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
  const windows = allTrees().flatMap((tree) => (isA(tree, Document) && tree.defaultView) || []);
  return windows.some((each) => !each.dispatchEvent(new Event(question, { cancelable: true })));
}
