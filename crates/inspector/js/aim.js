// Finds where the mouse reaches an element.

/* exported aim */

/** Where on an element a click is tried, as fractions of its width and height. */
const CLICK_SPOTS = [[0.5, 0.5], [0.2, 0.2], [0.8, 0.2], [0.2, 0.8], [0.8, 0.8]];

/**
 * Scrolls to the element, and finds a point at which the mouse would reach it.
 * @param {Element} element
 * @param {string} code The error code if there is none.
 * @returns {Outcome}
 */
function aim(element, code) {
  /** @param {string} reason */
  const refuse = (reason) => ({ problem: problem(code, reason) });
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
