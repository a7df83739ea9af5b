// Waits until the page is ready for a step, and judges it. The scripts that tab.rs lists with this
// one run together in an isolated world, once for each document.

/* exported asJson, currentTarget, observeAgain */

/**
 * @typedef {{selector: string} | {role: string, name: string}} Locator
 * @typedef {object} Step With no action, it asks only that the page be at rest.
 * @property {string} [action]
 * @property {Locator | null} [locator]
 * @property {string} [expectedText]
 * @property {string} [value]
 * @property {number} [width] The width that the viewport has been given.
 * @typedef {{code: string, reason: string}} Problem
 * @typedef {{x: number, y: number}} Point
 * @typedef {{problem?: Problem, point?: Point}} Outcome
 * @typedef {{count: number} & Partial<ReturnType<typeof stateOf>>} Measurement
 * @typedef {{measurement?: Measurement, stable: boolean, hasLateTimer?: boolean} & Outcome} Observation
 */

/** How long a step waits for a page that shows no sign of changing. */
const PATIENCE_MS = 2000;
/** How long it waits for an animation of its element to finish. */
const ANIMATION_PATIENCE_MS = 6000;
/** On a stalled machine time passes while the page stands still, so patience needs frames too. */
const MIN_FRAMES = 10;
/** Each costs a few frames. */
const MAX_PARTS_APPROACHED = 24;

/**
 * The element of the last step that was observed, which input is about to go to.
 * @type {Element | undefined}
 */
let currentTarget;

/**
 * Looks once a frame until the page is at rest and fit for the step, or patience runs out.
 * @param {Step} step
 * @returns {Promise<Observation>}
 */
async function observe(step) {
  await loaded();
  const { locator } = step;
  if (locator && "selector" in locator && !isValidSelector(locator.selector)) {
    return { stable: false, problem: problem("invalid_selector", "that is not valid CSS") };
  }

  const start = performance.now();
  let previous = "";
  let mayApproach = !!step.action;
  for (let frames = 1; ; frames += 1) {
    const elements = elementsOf(step);
    if (mayApproach && elements.length === 1 && (await approachFor(step, elements[0]))) {
      mayApproach = false;
      continue;
    }
    const measurement = locator ? measure(elements) : undefined;
    // An element that pulses for ever is still steadily visible.
    const current = JSON.stringify({ ...measurement, opacity: null, innerWidth });
    const stable = current === previous;
    const outcome = judge(step, elements, stable);

    const animating = elements.length === 1 && isAnimating(elements[0], !!outcome.problem);
    const resized = (step.width ?? innerWidth) === innerWidth;
    const ready = stable && resized && !outcome.problem && !animating && !hasShortTimer();
    const patience = animating ? ANIMATION_PATIENCE_MS : PATIENCE_MS;
    if (ready || (frames >= MIN_FRAMES && performance.now() - start >= patience)) {
      return { measurement, stable, hasLateTimer: hasLateTimer(), ...outcome };
    }
    previous = current;
    await nextFrame();
  }
}

/**
 * Scrolls to whatever the step needs to see, and does not yet. Gives whether it did.
 * @param {Step} step
 * @param {Element} element
 */
async function approachFor({ action, expectedText = "" }, element) {
  const lacksText = action === "assert-text" && !readsAs(element, collapse(expectedText));
  const unread = lacksText ? textNodesOf(element).filter((text) => /\S/.test(text.data) && !isLegible(text)) : [];
  const parts = [...new Set(unread.flatMap((text) => parentOf(text) ?? []))].filter(isRendered);
  let hasScrolled = false;
  for (const part of [element, ...parts.slice(0, MAX_PARTS_APPROACHED)]) hasScrolled = (await approach(part)) || hasScrolled;
  return hasScrolled;
}

/**
 * As `observe`, without the wait if its element is still there and fit.
 * @param {Step} step
 * @returns {Observation | Promise<Observation>}
 */
function observeAgain(step) {
  const elements = elementsOf(step);
  const outcome = elements[0] === currentTarget ? judge(step, elements, true) : undefined;
  if (!outcome || outcome.problem) return observe(step);
  return { measurement: measure(elements), stable: true, hasLateTimer: hasLateTimer(), ...outcome };
}

/** @param {Step} step */
function elementsOf({ action, locator }) {
  return locator ? locate(locator, action === "assert-hidden") : [];
}

/**
 * @param {Step} step
 * @param {Element[]} elements
 * @param {boolean} stable
 * @returns {Outcome}
 */
function judge(step, elements, stable) {
  if (!step.action) return {};
  if (!step.locator) return judgePage(step);
  if (elements.length === 0) return { problem: problem("no_match", whyMissing(step.locator)) };
  if (elements.length > 1) {
    return { problem: problem("selector_not_unique", `${elements.length} elements match`) };
  }
  if (!stable) return { problem: problem("unstable", "it keeps changing") };
  [currentTarget] = elements;
  return judgeElement(step, currentTarget);
}

/**
 * @param {Step} step
 * @returns {Outcome}
 */
function judgePage({ action, expectedText = "" }) {
  if (action === "assert-no-overflow") return { problem: findOverflow() };
  const title = collapse(document.title);
  if (action !== "assert-title" || title === collapse(expectedText)) return {};
  const reason = title ? `it is ${quotation(title)}` : "the page has none";
  return { problem: problem("title_mismatch", reason) };
}

/**
 * @param {Step} step
 * @param {Element} element
 * @returns {Outcome}
 */
function judgeElement({ action, expectedText = "", value = "" }, element) {
  if (action === "click") return aim(element, "click_failed");
  if (action === "fill") return judgeFill(element, value);
  if (action === "select-option") return { problem: judgeSelect(element, value) };
  if (action === "press") return { problem: aim(element, "press_failed").problem };

  const visible = isVisible(element);
  if (visible === (action === "assert-hidden")) {
    const reason = visible ? whyVisible(element) : whyHidden(element);
    return { problem: problem("visibility_mismatch", reason) };
  }
  if (action !== "assert-text" || readsAs(element, collapse(expectedText))) return {};
  return { problem: problem("text_mismatch", whatItReads(element)) };
}

/**
 * @param {string} code
 * @param {string} reason
 * @returns {Problem}
 */
function problem(code, reason) {
  return { code, reason };
}

/**
 * How every answer leaves the page, whose texts may hold half a surrogate pair. JSON cannot.
 * @param {unknown} answer
 */
async function asJson(answer) {
  return JSON.stringify(await answer, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}
