// Finds and measures elements. It runs in an isolated world, after dom-accessibility-api.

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
const MAX_NAMES_OFFERED = 4;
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

// Finding

/**
 * @param {Locator} locator
 * @param {boolean} includeHidden A selector includes hidden elements regardless.
 */
function locate(locator, includeHidden) {
  if ("selector" in locator) return [...document.querySelectorAll(locator.selector)];
  const name = collapse(locator.name);
  return withRole(locator.role).filter(
    (element) => (includeHidden || isExposed(element)) && nameOf(element) === name,
  );
}

/** @param {string} selector */
function isValidSelector(selector) {
  try {
    document.querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} role */
function withRole(role) {
  return [...document.querySelectorAll("*")].filter((e) => domAccessibility.getRole(e) === role);
}

/**
 * The name as its author wrote it, whatever `text-transform` makes of it.
 * @param {Element} element
 */
function nameOf(element) {
  /** @param {boolean} hidden */
  const name = (hidden) =>
    domAccessibility.computeAccessibleName(element, {
      computedStyleSupportsPseudoElements: true,
      hidden,
    });
  // Hidden text is no part of a name, unless there is no other.
  return collapse(name(false) || name(true));
}

/** @param {Element} element */
function isExposed(element) {
  const rendered = element.checkVisibility({ visibilityProperty: true });
  return rendered && !element.closest('[aria-hidden="true"]');
}

// Measuring

/**
 * @param {Element[]} elements
 * @returns {Measurement}
 */
function measure(elements) {
  return elements.length === 1 ? { count: 1, ...stateOf(elements[0]) } : { count: elements.length };
}

/** @param {Element} element */
function stateOf(element) {
  const { display, visibility, opacity } = getComputedStyle(element);
  return {
    visible: isVisible(element),
    display,
    visibility,
    opacity,
    hidden: element.hasAttribute("hidden"),
    hiddenUntilFound: element.getAttribute("hidden")?.toLowerCase() === "until-found",
    rectCount: element.getClientRects().length,
  };
}

/** @param {Element} element */
function isVisible(element) {
  const options = { opacityProperty: true, visibilityProperty: true, contentVisibilityAuto: true };
  return element.checkVisibility(options) && hasArea(element);
}

/** @param {Element} element */
function hasArea(element) {
  return [...element.getClientRects()].some((rect) => rect.width > 0 && rect.height > 0);
}

// Waiting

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

// Explaining. Each reason completes "expected X to be visible, but ...".

/** @param {Locator} locator */
function whyMissing(locator) {
  if ("selector" in locator) return "nothing matches it";
  const [hidden] = locate(locator, true);
  if (hidden) return isVisible(hidden) ? "aria-hidden conceals it" : whyHidden(hidden);

  const names = [...new Set(withRole(locator.role).map(nameOf))].filter(Boolean);
  if (names.length === 0) return `the page has no ${locator.role} with a name`;
  const offered = names.slice(0, MAX_NAMES_OFFERED).map((name) => JSON.stringify(name));
  if (names.length > offered.length) offered.push("…");
  return `no ${locator.role} has that name; the page has ${offered.join(", ")}`;
}

/** @param {Element} element */
function whyVisible(element) {
  if (!element.hasAttribute("hidden")) return "it is visible";
  return `display: ${getComputedStyle(element).display} overrides its hidden attribute`;
}

/** @param {Element} element */
function whyHidden(element) {
  // From the outside in, since `visibility` is inherited.
  for (const each of lineage(element).reverse()) {
    const cause = hidingCause(each, element);
    if (cause) return each === element ? `it ${cause}` : `it is inside ${describe(each)}, which ${cause}`;
  }
  return hasArea(element) ? "it is not rendered" : "it has no width or no height";
}

/**
 * @param {Element} each The element, or one around it.
 * @param {Element} element
 */
function hidingCause(each, element) {
  const { display, visibility, opacity, contentVisibility } = getComputedStyle(each);
  if (display === "none" || contentVisibility === "hidden") {
    if (each.hasAttribute("hidden")) return "has the hidden attribute";
    return display === "none" ? "has display: none" : "has content-visibility: hidden";
  }
  if (visibility !== "visible" && getComputedStyle(element).visibility === visibility) {
    return `has visibility: ${visibility}`;
  }
  if (opacity === "0") return "has opacity: 0";
  return each.matches("details:not([open])") && !element.closest("summary") ? "is closed" : null;
}

/**
 * @param {string} code
 * @param {string} reason It may quote the page, and JSON cannot carry half a surrogate pair.
 * @returns {Problem}
 */
function problem(code, reason) {
  return { code, reason: reason.toWellFormed() };
}

/** @param {Element} element */
function describe(element) {
  const id = element.getAttribute("id");
  const suffix = id ? `#${id}` : [...element.classList].map((name) => `.${name}`).join("");
  return `\`${element.localName}${suffix}\``;
}

/**
 * The element and those around it, from the inside out.
 * @param {Element} element
 */
function lineage(element) {
  // A form's fields shadow its properties, so `parentElement` could lead round in a circle.
  const parentOf = (/** @type {Element} */ child) => Reflect.get(Node.prototype, "parentElement", child);
  const elements = [];
  for (let /** @type {Element | null} */ each = element; each; each = parentOf(each)) elements.push(each);
  return elements;
}

/** @param {string} text */
function collapse(text) {
  return text.replace(/\s+/g, " ").trim();
}
