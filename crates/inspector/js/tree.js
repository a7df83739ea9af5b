// Walks the page as one tree, through open shadow roots and the frames of its own origin.
//
// `parentOf` and `childrenOf` follow what is drawn, where a slot holds what was assigned to it.
// `ownerOf` follows what was written, as a selector does.

/* exported allElements, allTrees, ancestry, boxedOf, closest, descendantsOf, holds, isA, outermost, styleOf, textIn */

const NEVER_TEXT = "script, style, noscript, head";

/** @type {(element: Element) => CSSStyleDeclaration} */
const styleOf = perGlance((element) => getComputedStyle(element));

/**
 * As `instanceof`, which fails across frames since each has classes of its own.
 * @template T
 * @param {unknown} value
 * @param {{prototype: T, name: string}} type
 * @returns {value is T}
 */
function isA(value, type) {
  if (!value) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype?.constructor.name === type.name || isA(prototype, type);
}

/**
 * @param {Node} node
 * @returns {node is Element}
 */
function isElement(node) {
  return node.nodeType === Node.ELEMENT_NODE;
}

/**
 * @param {Node} node
 * @returns {node is Text}
 */
function isText(node) {
  return node.nodeType === Node.TEXT_NODE;
}

/**
 * A form's field can shadow the method of this name.
 * @param {Element} element
 * @param {string} selector
 */
function matches(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/**
 * Its open shadow root, or the document that it frames.
 * @param {Element} element
 * @returns {ShadowRoot | Document | null}
 */
function innerTreeOf(element) {
  return element.shadowRoot ?? Reflect.get(element, "contentDocument") ?? null;
}

/** @param {Document} framed */
function frameOf(framed) {
  return framed.defaultView?.frameElement ?? null;
}

/** @param {Element} element */
function treeOf(element) {
  return /** @type {Document | ShadowRoot} */ (element.getRootNode());
}

/**
 * A form's fields shadow its properties, so `parentNode` could lead round in a circle.
 * @param {Node} node
 */
function parentNodeOf(node) {
  return Reflect.get(Node.prototype, "parentNode", node);
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
function ownerOf(node) {
  const parent = parentNodeOf(node);
  if (!parent || isElement(parent)) return parent;
  if (isA(parent, ShadowRoot)) return parent.host;
  return isA(parent, Document) ? frameOf(parent) : null;
}

/** @param {Element | Text} node */
function parentOf(node) {
  return node.assignedSlot ?? ownerOf(node);
}

/**
 * @param {Element} element
 * @returns {(Element | Text)[]}
 */
function childrenOf(element) {
  const assigned = element.localName === "slot" && isA(element, HTMLSlotElement) ? element.assignedNodes() : [];
  const nodes = assigned.length > 0 ? assigned : Reflect.get(Node.prototype, "childNodes", innerTreeOf(element) ?? element);
  return [...nodes].filter((node) => isElement(node) || isText(node));
}

/**
 * The element and those that it is drawn in, from the inside out.
 * @param {Element} element
 */
function lineage(element, above = parentOf) {
  const elements = [];
  for (let /** @type {Element | null} */ each = element; each; each = above(each)) elements.push(each);
  return elements;
}

/**
 * The element and those that it was written in, from the inside out.
 * @param {Element} element
 */
function ancestry(element) {
  return lineage(element, ownerOf);
}

/**
 * @param {Element} element
 * @param {string} selector
 */
function closest(element, selector) {
  return lineage(element).find((each) => matches(each, selector));
}

/**
 * @param {Element} outer
 * @param {Element | null | undefined} inner It may be the same element.
 */
function holds(outer, inner) {
  return !!inner && lineage(inner).includes(outer);
}

/**
 * The element, or else the nearest around it that has a box.
 * @param {Element} element
 */
function boxedOf(element) {
  return lineage(element).find((each) => styleOf(each).display !== "contents");
}

/** @type {(element: Element) => Element[]} */
const descendantsOf = perGlance((element) =>
  childrenOf(element).flatMap((child) => (isElement(child) ? [child, ...descendantsOf(child)] : [])),
);

/** @type {(element: Element) => Text[]} Hidden ones too. */
const textNodesOf = perGlance((element) =>
  matches(element, NEVER_TEXT) ? [] : childrenOf(element).flatMap((child) => (isText(child) ? child : textNodesOf(child))),
);

/** @param {Element} element */
function textIn(element) {
  return textNodesOf(element).map((node) => node.data).join("");
}

/** @type {(tree: Document | ShadowRoot) => Element[]} */
const elementsOfTree = perGlance((tree) =>
  [...tree.querySelectorAll("*")].flatMap((element) => {
    const inner = innerTreeOf(element);
    return inner ? [element, ...elementsOfTree(inner)] : element;
  }),
);

function allElements() {
  return elementsOfTree(document);
}

/** @type {(_: void) => (Document | ShadowRoot)[]} */
const allTrees = perGlance(() => [document, ...allElements().flatMap((element) => innerTreeOf(element) ?? [])]);

/**
 * Those that are inside the fewest shadow roots and frames. So `body` is always the page's own,
 * and a component's parts never make a locator for the page ambiguous.
 * @param {Element[]} elements
 * @param {Element[]} preferred If there are any, they set the depth.
 */
function outermost(elements, preferred = []) {
  const least = (preferred.length > 0 ? preferred : elements).reduce((depth, each) => Math.min(depth, depthOf(each)), Infinity);
  return elements.filter((element) => depthOf(element) === least);
}

/**
 * @param {Element} element
 * @returns {number}
 */
function depthOf(element) {
  const tree = treeOf(element);
  const owner = isA(tree, ShadowRoot) ? tree.host : frameOf(element.ownerDocument);
  return owner ? depthOf(owner) + 1 : 0;
}
