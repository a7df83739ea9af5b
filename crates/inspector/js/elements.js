// Finds elements and measures them.

/* exported locate, measure */

/**
 * @param {Locator} locator
 * @param {boolean} includeHidden A selector includes hidden elements regardless.
 */
function locate(locator, includeHidden) {
  if ("selector" in locator) return select(locator.selector);
  const name = collapse(locator.name);
  const named = withRole(locator.role).filter((element) => nameOf(element) === name);
  const exposed = named.filter(isExposed);
  return outermost(includeHidden ? named : exposed, exposed);
}

/** @param {string} role */
function withRole(role) {
  return allElements().filter((element) => roleOf(element) === role);
}

/**
 * Whether a screen reader would be told of it.
 * @param {Element} element
 */
function isExposed(element) {
  return isRendered(element) && styleOf(element).visibility === "visible" && !closest(element, '[aria-hidden="true"]');
}

/**
 * @param {Element[]} elements
 * @returns {Measurement}
 */
function measure(elements) {
  return elements.length === 1 ? { count: 1, ...stateOf(elements[0]) } : { count: elements.length };
}

/** @param {Element} element */
function stateOf(element) {
  const { display, visibility, opacity } = styleOf(element);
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
