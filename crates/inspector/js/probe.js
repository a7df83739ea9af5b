// Waits until the page is ready for a step, and judges it. This runs in an isolated world, as one
// script with elements.js, reasons.js and dom-accessibility-api.

/* exported diagnose, observe */

/**
 * @typedef {{selector: string} | {role: string, name: string}} Locator
 * @typedef {"assert-visible" | "assert-hidden" | "click" | null} Action
 * @typedef {{code: string, reason: string}} Problem
 * @typedef {{x: number, y: number}} Point
 * @typedef {{count: number} & Partial<ReturnType<typeof stateOf>>} Measurement
 * @typedef {{measurement?: Measurement, stable: boolean, problem?: Problem, point?: Point}} Observation
 */

/** How long a step waits for a page that shows no sign of changing. */
const PATIENCE_MS = 2000;
/** How long it waits for an animation of its element to finish. */
const ANIMATION_PATIENCE_MS = 6000;
/** On a stalled machine time passes while the page stands still, so patience needs frames too. */
const MIN_FRAMES = 10;
/** Stands in for a frame when the browser draws none. */
const MAX_FRAME_MS = 250;
/** Where on an element a click is tried, as fractions of its width and height. */
const CLICK_SPOTS = [[0.5, 0.5], [0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]];

async function diagnose() {
  await loaded();
  const hidden = [...document.querySelectorAll("[hidden]")].map(stateOf);
  return {
    renderedHiddenAttributeCount: hidden.filter((s) => s.visible && !s.hiddenUntilFound).length,
    hiddenUntilFoundCount: hidden.filter((s) => s.hiddenUntilFound).length,
  };
}

/**
 * Looks once a frame until the page is at rest and fit for the action, or patience runs out.
 * @param {Locator} locator
 * @param {Action} action
 * @returns {Promise<Observation>}
 */
async function observe(locator, action) {
  await loaded();
  if ("selector" in locator && !isValidSelector(locator.selector)) {
    return { stable: false, problem: problem("invalid_selector", "that is not valid CSS") };
  }

  const start = performance.now();
  let previous = "";
  for (let frames = 1; ; frames += 1) {
    const elements = locate(locator, action === "assert-hidden");
    const measurement = measure(elements);
    // An element that pulses for ever is still steadily visible.
    const current = JSON.stringify({ ...measurement, opacity: null });
    const stable = current === previous;
    const outcome = action ? judge(locator, action, elements, stable) : {};

    const animating = elements.length === 1 && isAnimating(elements[0]);
    const ready = stable && !outcome.problem && !animating && !hasShortTimer();
    const patience = animating ? ANIMATION_PATIENCE_MS : PATIENCE_MS;
    if (ready || (frames >= MIN_FRAMES && performance.now() - start >= patience)) {
      return { measurement, stable, ...outcome };
    }
    previous = current;
    await nextFrame();
  }
}

/**
 * @param {Locator} locator
 * @param {NonNullable<Action>} action
 * @param {Element[]} elements
 * @param {boolean} stable
 * @returns {{problem?: Problem, point?: Point}}
 */
function judge(locator, action, elements, stable) {
  if (elements.length === 0) return { problem: problem("no_match", whyMissing(locator)) };
  if (elements.length > 1) {
    return { problem: problem("selector_not_unique", `${elements.length} elements match`) };
  }
  if (!stable) return { problem: problem("unstable", "it keeps changing") };

  const [element] = elements;
  if (action === "click") return aim(element);
  const visible = isVisible(element);
  if (visible === (action === "assert-visible")) return {};
  const reason = visible ? whyVisible(element) : whyHidden(element);
  return { problem: problem("visibility_mismatch", reason) };
}

/**
 * Scrolls to the element, and finds a point at which the mouse would reach it.
 * @param {Element} element
 * @returns {{problem?: Problem, point?: Point}}
 */
function aim(element) {
  /** @param {string} reason */
  const refuse = (reason) => ({ problem: problem("click_failed", reason) });
  // A styled checkbox is often a transparent input on top of its picture.
  const transparentInput = element instanceof HTMLInputElement && hasArea(element);
  if (!isVisible(element) && !transparentInput) return refuse(whyHidden(element));
  if (element.matches(":disabled")) return refuse("it is disabled");

  let cover = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    element.scrollIntoView({ block, inline: block, behavior: "instant" });
    for (const point of clickPoints(element)) {
      const top = document.elementFromPoint(point.x, point.y);
      if (element.contains(top) || top?.closest("label")?.control === element) return { point };
      cover ??= top;
    }
  }
  if (getComputedStyle(element).pointerEvents === "none") {
    return refuse("it has pointer-events: none");
  }
  return refuse(cover ? `it is covered by ${describe(cover)}` : "it is off the screen");
}

/** @param {Element} element */
function clickPoints(element) {
  return [...element.getClientRects()].flatMap((rect) => {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const width = Math.min(rect.right, innerWidth) - left;
    const height = Math.min(rect.bottom, innerHeight) - top;
    if (width <= 0 || height <= 0) return [];
    return CLICK_SPOTS.map(([x, y]) => ({ x: left + x * width, y: top + y * height }));
  });
}

/**
 * @param {string} code
 * @param {string} reason It may quote the page, and JSON cannot carry half a surrogate pair.
 * @returns {Problem}
 */
function problem(code, reason) {
  return { code, reason: reason.toWellFormed() };
}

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
