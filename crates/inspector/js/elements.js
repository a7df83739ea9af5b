// Finds elements and measures them.

/* exported isValidSelector, lineage, locate, measure, readsAs, shortened */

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
  return [...document.querySelectorAll("*")].filter((e) => roleOf(e) === role);
}

/** @param {Element} element */
function isExposed(element) {
  const rendered = element.checkVisibility({ visibilityProperty: true });
  return rendered && !element.closest('[aria-hidden="true"]');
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

/**
 * What a person reads on the element: a field's value, or else its visible text.
 * @param {Element} element
 */
function shownText(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return collapse(element.value);
  }
  if (element instanceof HTMLSelectElement) {
    return collapse([...element.selectedOptions].map((option) => option.label).join(" "));
  }
  return collapse((element instanceof HTMLElement ? element.innerText : element.textContent) ?? "");
}

/**
 * Whether that is the element's whole text, as it is shown or as it was before `text-transform`.
 * @param {Element} element
 * @param {string} expected
 */
function readsAs(element, expected) {
  const shown = shownText(element);
  if (shown === expected) return true;
  if (shown.toUpperCase() !== expected.toUpperCase()) return false;
  const rendered = textNodesOf(element).filter(({ parentElement }) => parentElement && isVisible(parentElement));
  return rendered.map((node) => node.data).join("").replace(/\s/g, "") === expected.replace(/\s/g, "");
}

/** @param {Node} root */
function textNodesOf(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(/** @type {Text} */ (walker.currentNode));
  return nodes;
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

/**
 * @param {string} text
 * @param {number} limit
 */
function shortened(text, limit) {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}
