// Finds out, for outline.js, what a modal keeps the mouse from.

/* exported coverage, findBackdrop */

/** A fixed layer that fills the viewport and lies over other controls, as a home-made modal does. */
function findBackdrop() {
  const fillsViewport = (/** @type {Element} */ element) => {
    const { width, height } = element.getBoundingClientRect();
    const fixed = getComputedStyle(element).position === "fixed";
    return fixed && width >= 0.9 * innerWidth && height >= 0.9 * innerHeight;
  };
  const corner = document.elementFromPoint(1, innerHeight / 2);
  const layer = corner && lineage(corner).find(fillsViewport);
  if (!layer) return undefined;
  const liesUnder = (/** @type {Element} */ each) =>
    !layer.contains(each) && isVisible(each) && layer.contains(topAt(each));
  return [...document.querySelectorAll(CONTROLS)].some(liesUnder) ? layer : undefined;
}

/**
 * Tells whether a modal keeps the mouse from an element.
 * @param {Found[]} found
 * @param {Element | undefined} backdrop
 * @returns {(element: Element) => boolean}
 */
function coverage(found, backdrop) {
  const dialogs = found.filter(({ kind }) => kind === "dialog").map(({ element }) => element);
  const modals = dialogs.filter((each) => backdrop || each.matches(':modal, [aria-modal="true"]'));
  const front = modals.findLast(isOnTop) ?? modals.at(-1) ?? backdrop;
  // A dialog's menus are often drawn from outside it.
  return (element) => !!front && !front.contains(element) && !isOnTop(element);
}

/** @param {Element} element */
function isOnTop(element) {
  return element.contains(topAt(element));
}

/**
 * What the mouse would reach at the element's centre.
 * @param {Element} element
 */
function topAt(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return document.elementFromPoint(x + width / 2, y + height / 2);
}
