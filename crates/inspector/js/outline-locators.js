// Finds out, for outline.js, how a plan can name an element.

/* exported nameCounter, pathOf, selectorOf */

/** Leaves room in a plan's selector for a condition. */
const MAX_SELECTOR_CHARS = 160;

/** Tells whether a role and a name find this element alone, and names each element only once. */
function nameCounter() {
  /** @type {Map<string, Map<string, Element[]>>} */
  const byRole = new Map();
  // Among so many, a locator that goes by name would be too slow to use.
  const namesOf = (/** @type {Element[]} */ all) => Map.groupBy(all.length > MAX_ITEMS ? [] : all, nameOf);
  return (/** @type {Element} */ element, /** @type {string} */ role, /** @type {string} */ name) => {
    const byName = byRole.get(role) ?? namesOf(withRole(role));
    byRole.set(role, byName);
    const namesakes = outermost((byName.get(name) ?? []).filter(isExposed));
    return namesakes.length === 1 && namesakes[0] === element;
  };
}

/**
 * A path of tags, from the nearest element that its author named.
 * @param {Element} element
 */
function selectorOf(element) {
  const parts = [];
  for (const each of ancestry(element)) {
    const anchor = anchorOf(each);
    parts.unshift(anchor ?? positionOf(each));
    if (anchor) break;
  }
  while (parts.join(" > ").length > MAX_SELECTOR_CHARS && findsOnly(parts.slice(1).join(" > "), element)) parts.shift();
  return parts.join(" > ");
}

/** @param {Element} element */
function anchorOf(element) {
  if (element.ownerDocument === document && matches(element, "body, :root")) return matches(element, "body") ? "body" : ":root";
  // An id with a long number or punctuation in it was probably generated, and will not last.
  const lasting = (/** @type {string} */ attribute) =>
    /^(?!.*\d{3})[a-z][\w-]{0,60}$/i.exec(element.getAttribute(attribute) ?? "")?.[0];
  const [id, testId] = [lasting("id"), lasting("data-testid")];
  return [id && `#${id}`, testId && `[data-testid="${testId}"]`].find((each) => each && findsOnly(each, element));
}

/** @param {Element} element */
function positionOf(element) {
  const tag = element.localName;
  const siblings = siblingsOf(element).filter((each) => each.localName === tag);
  return CSS.escape(tag) + (siblings.length > 1 ? `:nth-of-type(${siblings.indexOf(element) + 1})` : "") + stepInside(element);
}

/** @param {Element} element */
function pathOf(element) {
  const placeOf = (/** @type {Element} */ each) => siblingsOf(each).indexOf(each) + 1;
  return ancestry(element).slice(0, -1).reverse().map(placeOf);
}

/** @type {(parent: Node) => Element[]} The rows of a long table would each list all the others. */
const elementsIn = perGlance((parent) => [...Reflect.get(Node.prototype, "childNodes", parent)].filter(isElement));

/** @param {Element} element It is among them. */
function siblingsOf(element) {
  return elementsIn(parentNodeOf(element) ?? element);
}
