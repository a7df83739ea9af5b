// Gives roles and names. They come from dom-accessibility-api, which is handed corrected styles
// where it would otherwise differ from what browsers compute.

/* exported namesByAttribute, roleOf */

// The library puts a space beside generated content, and trims each element's text. These
// noncharacters pass through it, to say where a space must go and where one must stay.
const JOINS_NEXT = "\ufdd0";
const JOINS_PREVIOUS = "\ufdd1";
const KEEPS_SPACE = "\ufdd2";
const NAME_MARKS = /\ufdd0 ?| ?\ufdd1|\ufdd2/g;

/** @param {Element} element */
function roleOf(element) {
  // ARIA gives a password field no role, but every browser presents it as a text box.
  return domAccessibility.getRole(element) ?? (matches(element, "input[type=password]") ? "textbox" : null);
}

/**
 * The name as its author wrote it, whatever `text-transform` makes of it.
 * @param {Element} element
 */
function nameOf(element) {
  const hiddenLabels = labellersOf(element).filter((label) => getComputedStyle(label).visibility !== "visible");
  /** @param {boolean} hidden */
  const name = (hidden) => {
    const marked = domAccessibility.computeAccessibleName(element, {
      computedStyleSupportsPseudoElements: true,
      getComputedStyle: (each, pseudo) => ({
        getPropertyValue: (property) =>
          pseudo ? markedContent(each, pseudo, each === element) : styleForName(each, property, hiddenLabels),
      }),
      hidden,
    });
    return collapse(marked.replace(NAME_MARKS, ""));
  };
  // Hidden text is no part of a name, unless there is no other.
  return name(false) || name(true) || collapse(element.getAttribute("placeholder") ?? shadowTextOf(element));
}

/**
 * The library follows slots, but does not enter a shadow root.
 * @param {Element} element
 */
function shadowTextOf(element) {
  const isNamedByContent = /^(button|link|heading|tab|checkbox|radio|switch)$/.test(roleOf(element) ?? "");
  return isNamedByContent && [element, ...descendantsOf(element)].some((each) => each.shadowRoot) ? textIn(element) : "";
}

/** @param {Element} element */
function labellersOf(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  return ids.flatMap((id) => treeOf(element).getElementById(id) ?? []);
}

/** @param {string} attribute */
function namesByAttribute(attribute) {
  const elements = [...document.querySelectorAll(`[${CSS.escape(attribute)}]`)];
  return elements.map((element) => [element.getAttribute(attribute), nameOf(element)]);
}

/**
 * @param {Element} element
 * @param {string} property
 * @param {Element[]} hiddenLabels A label that is itself invisible counts with all that is in it.
 */
function styleForName(element, property, hiddenLabels) {
  if (property === "visibility" && hiddenLabels.some((label) => label.contains(element))) return "visible";
  const value = getComputedStyle(element).getPropertyValue(property);
  if (element.localName === "br" && value === "inline") return "block";
  return value === "collapse" ? "hidden" : value;
}

/**
 * The text of `::before` or `::after`, as the CSS string that the library expects.
 * @param {Element} element
 * @param {string} pseudo
 * @param {boolean} isNamed Whether this is the element whose name is wanted.
 */
function markedContent(element, pseudo, isNamed) {
  const { content, display } = getComputedStyle(element, pseudo);
  const text = display === "none" ? "" : generatedText(content);
  const isBefore = pseudo === "::before";
  const spaceAtEdge = /\s/.test(element.textContent?.at(isBefore ? 0 : -1) ?? "");
  if (!text) return spaceAtEdge && !isNamed ? `"${KEEPS_SPACE}"` : "none";

  const joins = display === "inline" && !spaceAtEdge;
  if (isBefore) return `"${KEEPS_SPACE}${text}${joins ? JOINS_NEXT : ""}"`;
  return `"${joins ? JOINS_PREVIOUS : ""}${text}${KEEPS_SPACE}"`;
}

/**
 * The strings of a computed `content`, or those of its alternative text if it has one.
 * @param {string} content
 */
function generatedText(content) {
  /** @type {string[]} */
  const tokens = content.match(/[\w-]+\((?:"(?:[^"\\]|\\.)*"|[^")])*\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const strings = tokens.slice(tokens.indexOf("/") + 1).filter((token) => token.startsWith('"'));
  // Only quotes, backslashes and control characters are escaped here.
  return strings.map((string) => string.slice(1, -1).replace(/\\[0-9a-f]+ ?/g, " ").replace(/\\(.)/g, "$1")).join("");
}
