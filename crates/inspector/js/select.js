// Matches CSS selectors across open shadow roots and frames, as if their content were the children
// of the element that holds it.

/* exported findsOnly, stepInside */

/** A child or a descendant combinator. Siblings are always in one tree, and are left to the browser. */
const DOWNWARD = /(\s*>\s*|(?<![+~\s])\s+(?![+~\s]))/;
/** How a plan says that the page has, or no longer has, an element. */
const PAGE_HAS = /^(html|:root|body)\b.*:has\(/;
const HAS_OR_LACKS = /^(?::not\(:has\((?<lacks>.*)\)\)|:has\((?<has>.*)\))$/;

/**
 * @param {string} selector It must be valid.
 * @returns {Element[]}
 */
function select(selector) {
  if (allTrees().length === 1) return [...document.querySelectorAll(selector)];
  const alternatives = splitCss(selector, /(,)/).filter((_, index) => index % 2 === 0);
  return outermost([...new Set(alternatives.flatMap((each) => selectAcrossTrees(each.trim())))]);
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

/** @param {string} selector With no commas at its top level. */
function selectAcrossTrees(selector) {
  const [first, ...rest] = splitCss(selector, DOWNWARD);
  // A comment can pass for a combinator.
  if (![first, ...rest].every((piece, index) => index % 2 === 1 || isValidSelector(piece))) {
    return isValidSelector(selector) ? [...document.querySelectorAll(selector)] : [];
  }
  let found = inAnyTree(first);
  for (let index = 0; index < rest.length; index += 2) {
    const outer = new Set(found);
    const above = (/** @type {Element} */ each) => (rest[index].includes(">") ? [ownerOf(each)] : ancestry(each).slice(1));
    found = inAnyTree(rest[index + 1]).filter((element) => above(element).some((each) => each && outer.has(each)));
  }
  return found;
}

/** @type {(compound: string) => Element[]} */
const inAnyTree = perGlance((compound) =>
  PAGE_HAS.test(compound) ? pageMatching(compound) : allTrees().flatMap((tree) => [...tree.querySelectorAll(compound)]),
);

/**
 * The browser's own `:has` stops at a shadow root or a frame.
 * @param {string} compound
 */
function pageMatching(compound) {
  const [subject, ...conditions] = splitCss(compound, /(:(?:has|not)_+\))/).filter(Boolean);
  const meets = (/** @type {Element} */ element, /** @type {string} */ condition) => {
    const { has, lacks } = HAS_OR_LACKS.exec(condition)?.groups ?? {};
    const sought = has ?? lacks;
    return sought && isValidSelector(sought) ? select(sought).length > 0 === !!has : matches(element, condition);
  };
  return [...document.querySelectorAll(subject)].filter((element) => conditions.every((each) => meets(element, each)));
}

/**
 * What sets the top of a shadow root apart from its host's own children, in a path to it.
 * @param {Element} element
 */
function stepInside(element) {
  const tree = parentNodeOf(element);
  return isA(tree, ShadowRoot) && tree.host.childElementCount > 0 ? ":not(* > *)" : "";
}

/**
 * @param {string} selector
 * @param {Element} element
 */
function findsOnly(selector, element) {
  const found = isValidSelector(selector) ? select(selector) : [];
  return found.length === 1 && found[0] === element;
}
