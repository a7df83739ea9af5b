// Finds out, for outline.js, what a modal keeps the mouse from.

/* exported coverage, findBackdrop */

/** A fixed layer that fills the viewport and lies over other controls, as a home-made modal does. */
function findBackdrop() {
  const fillsViewport = (/** @type {Element} */ element) => {
    const { width, height } = sizeOf(rectOf(element));
    const fixed = styleOf(element).position === "fixed";
    return fixed && width >= 0.9 * innerWidth && height >= 0.9 * innerHeight;
  };
  const corner = elementAt({ x: 1, y: innerHeight / 2 });
  const layer = corner && lineage(corner).find(fillsViewport);
  if (!layer) return undefined;
  const liesUnder = (/** @type {Element} */ each) =>
    !holds(layer, each) && isVisible(each) && holds(layer, topAt(each));
  return allElements().some((each) => matches(each, CONTROLS) && liesUnder(each)) ? layer : undefined;
}

/**
 * Tells whether a modal keeps the mouse from an element.
 * @param {Found[]} found
 * @param {Element | undefined} backdrop
 * @returns {(element: Element) => boolean}
 */
function coverage(found, backdrop) {
  const dialogs = found.filter(({ kind }) => kind === "dialog").map(({ element }) => element);
  const modals = dialogs.filter((each) => backdrop || matches(each, ':modal, [aria-modal="true"]'));
  const front = modals.findLast(isOnTop) ?? modals.at(-1) ?? backdrop;
  // A dialog's menus are often drawn from outside it.
  return (element) => !!front && !holds(front, element) && !isOnTop(element);
}

/** @param {Element} element */
function isOnTop(element) {
  return holds(element, topAt(element));
}

/**
 * What the mouse would reach at the element's centre.
 * @param {Element} element
 */
function topAt(element) {
  return elementAt(pointsIn(rectOf(element), [0.5])[0]);
}
