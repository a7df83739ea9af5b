// Says why a step failed. Each reason completes "expected X to be visible, but ...".

/* exported whatItReads, whyMissing, whyVisible */

const MAX_NAMES_OFFERED = 4;
const MAX_QUOTED_CHARS = 150;

/** @param {Locator} locator */
function whyMissing(locator) {
  if ("selector" in locator) return "nothing matches it";
  const [hidden] = locate(locator, true);
  if (hidden) return isVisible(hidden) ? "aria-hidden conceals it" : whyHidden(hidden);

  const names = [...new Set(withRole(locator.role).map(nameOf))].filter(Boolean);
  if (names.length === 0) return `the page has no ${locator.role} with a name`;
  return `no ${locator.role} has that name; the page has ${someOf(names)}`;
}

/** @param {Element} element */
function whatItReads(element) {
  const text = shownText(element);
  if (!text) return "it is empty";
  return element.matches("input[type=password]") ? "it holds something else" : `it reads ${quotation(text)}`;
}

/** @param {string[]} names */
function someOf(names) {
  const offered = names.slice(0, MAX_NAMES_OFFERED).map(quotation);
  return [...offered, ...(names.length > offered.length ? ["…"] : [])].join(", ");
}

/** @param {string} text */
function quotation(text) {
  return JSON.stringify(shortened(text, MAX_QUOTED_CHARS));
}

/** @param {Element} element */
function whyVisible(element) {
  if (element.hasAttribute("hidden")) return `display: ${getComputedStyle(element).display} overrides its hidden attribute`;
  const { left, right } = element.getBoundingClientRect();
  const isAside = right <= 0 || left >= innerWidth;
  return isAside ? "it is only moved off the screen, and needs visibility: hidden too" : "it is visible";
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

/** @param {Element} element */
function describe(element) {
  const id = element.getAttribute("id");
  const suffix = id ? `#${id}` : [...element.classList].map((name) => `.${name}`).join("");
  return `\`${element.localName}${suffix}\``;
}
