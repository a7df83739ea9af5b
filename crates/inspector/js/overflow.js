// Finds what makes a page wider than its viewport.

/* exported findOverflow */

function findOverflow() {
  const { scrollWidth, clientWidth } = document.scrollingElement ?? document.documentElement;
  if (scrollWidth <= clientWidth) return undefined;

  // A page that cannot be scrolled sideways may hide ornaments and drawers there, but not content.
  const clipped = ["hidden", "clip"].includes(styleOf(overflowSource(document)).overflowX);
  const rightToLeft = getComputedStyle(document.body ?? document.documentElement).direction === "rtl";
  let widest = { excess: 0, element: document.documentElement, isText: false };
  for (const { element, rect, isText } of boxesOfPage()) {
    const [left, right] = [rect.left + scrollX, rect.right + scrollX];
    const excess = Math.round(rightToLeft ? -left : right - clientWidth);
    if (excess <= widest.excess || isContained(element, isText)) continue;
    const isContent = isText || matches(element, "a, button, input, select, textarea");
    if (clipped && !(isContent && excess < rect.width - 1 && isVisible(element))) continue;
    widest = { excess, element: /** @type {HTMLElement} */ (element), isText };
  }

  if (widest.excess === 0) {
    return clipped ? undefined : problem("horizontal_overflow", `it is ${scrollWidth - clientWidth} px too wide`);
  }
  const culprit = `${widest.isText ? "the text of " : ""}${describe(widest.element)}`;
  const fate = clipped ? "is cut off by" : "sticks out by";
  return problem("horizontal_overflow", `${culprit} ${fate} ${widest.excess} px`);
}

/** Elements come first, so that of a box and its text it is the box that is named. */
function* boxesOfPage() {
  for (const element of allElements()) {
    yield { element, rect: element.getBoundingClientRect(), isText: false };
  }
  const range = new Range();
  for (const node of textNodesOf(document.documentElement)) {
    const element = parentOf(node);
    range.selectNode(node);
    if (element) yield { element, rect: range.getBoundingClientRect(), isText: true };
  }
}

/**
 * Whether it is fixed, or in a box that scrolls or clips it. Neither widens the page.
 * @param {Element} element
 * @param {boolean} isText
 */
function isContained(element, isText) {
  return lineage(element).some((each) => {
    const { position, overflowX } = getComputedStyle(each);
    const isAround = (isText || each !== element) && each !== overflowSource(document);
    return position === "fixed" || (isAround && overflowX !== "visible");
  });
}
