// Finds where the mouse reaches an element.

/* exported aim */

/** Where on an element a click is tried, as fractions of its width and height. */
const CLICK_SPOTS = [0.5, 0.2, 0.8];

/**
 * Scrolls to the element, and finds a point at which the mouse would reach it.
 * @param {Element} element
 * @param {string} code The error code if there is none.
 * @returns {Outcome}
 */
function aim(element, code) {
  /** @param {string} reason */
  const refuse = (reason) => ({ problem: problem(code, reason) });
  if (hidingStyle(element) && !isStyledInput(element)) return refuse(whyHidden(element));
  if (matches(element, ":disabled")) return refuse("it is disabled");

  // A checkbox that is kept for screen readers is ticked by its label.
  const labels = isA(element, HTMLInputElement) && matches(element, "[type=checkbox], [type=radio]") ? element.labels : null;
  let cover = null;
  for (const target of [element, ...[...(labels ?? [])].filter(isVisible)]) {
    for (const always of [false, true]) {
      scrollToward(target, always);
      for (const point of clickPoints(target)) {
        const top = elementAt(point);
        const label = top && closest(top, "label");
        if (holds(element, top) || (isA(label, HTMLLabelElement) && label.control === element)) return { point };
        cover ??= top;
      }
    }
  }
  if (!isVisible(element)) return refuse(whyHidden(element));
  if (styleOf(element).pointerEvents === "none") return refuse("it has pointer-events: none");
  return refuse(cover ? `it is covered by ${describe(cover)}` : "it is off the screen");
}

/**
 * A styled checkbox is often a transparent input on top of its picture.
 * @param {Element} element
 */
function isStyledInput(element) {
  return isA(element, HTMLInputElement) && hasArea(element) && hidingStyle(element)?.by === element;
}

/** @param {Element} element */
function clickPoints(element) {
  const boxed = hasArea(element) ? [element] : descendantsOf(element).filter(hasArea).slice(0, 1);
  return boxed.flatMap((each) =>
    rectsOf(each)
      .map((rect) => clipsOn(each).reduce((seen, { box }) => intersection(seen, box), rect))
      .flatMap((seen) => (exceeds(seen) ? pointsIn(seen, CLICK_SPOTS) : [])),
  );
}
