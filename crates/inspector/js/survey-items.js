// Finds the elements that an owner may mean by an item's name, hidden or not.

/* exported bodyElements, levelsOf, placesOf, wordsOf */

/**
 * @typedef {typeof EVIDENCE[number]} Evidence
 * @typedef {{anchor: Element, evidence: Evidence}} Place
 */

/** How an element can bear the name, the surest first. */
const EVIDENCE = /** @type {const} */ (["heading", "label", "title", "opening", "mention"]);
const MAX_PLACES = 12;
const ANY_HEADING = "h1, h2, h3, h4, h5, h6, [role=heading]";
const NOT_CONTENT = "script, style, noscript, title, option, button, [role=button], nav";
const PHRASING = "a, b, strong, em, i, u, q, cite, mark, small, span, time";
const SORTS = new Set(
  "card event section item block box panel banner notice bar dialog modal popup container wrapper content".split(" "),
);
/** Names that HTML has an element for. */
const ELEMENTS_CALLED = new Map([
  ["sidebar", "aside"],
  ["menu", "nav"],
  ["navigation", "nav"],
  ["dialog", "dialog, [role=dialog]"],
  ["modal", "dialog, [role=dialog]"],
  ["form", "form"],
  ["table", "table"],
]);

/**
 * @param {string} item
 * @param {Element[]} controls Their own words name no item.
 * @returns {Place[]} The surest first.
 */
function placesOf(item, controls) {
  const name = wordsOf(item);
  if (name.length === 0 || !document.body) return [];
  const core = withoutSorts(name);
  const holdsControl = (/** @type {Element} */ element) => controls.some((control) => holds(element, control));

  const places = [
    ...textPlaces(name, true),
    // The "cookie banner" may say only "cookies".
    ...(core.length > 0 && core.length < name.length ? textPlaces(core, false) : []),
    ...labelled(name)
      .flatMap((element) => (holdsControl(element) ? partsBeside(element, holdsControl) : [element]))
      .map((anchor) => /** @type {Place} */ ({ anchor, evidence: "label" })),
  ];
  return places
    .filter(({ anchor }) => !controls.some((control) => holds(control, anchor)))
    .filter(({ anchor }) => !holdsControl(anchor) || hasOwnText(anchor))
    .sort((a, b) => EVIDENCE.indexOf(a.evidence) - EVIDENCE.indexOf(b.evidence))
    .slice(0, MAX_PLACES);
}

/**
 * The anchor, and the elements around it that belong to no other item, from the inside out.
 * @param {Element} anchor
 * @param {Element[]} controls
 */
function levelsOf(anchor, controls) {
  const levels = [anchor];
  for (const parent of lineage(anchor).slice(1)) {
    const foreign = controls.some((control) => holds(parent, control)) || hasOtherHeading(parent, anchor);
    const beyondCard = levels.some(isCard) && lettersIn(parent) !== lettersIn(levels[levels.length - 1]);
    if (foreign || beyondCard || matches(parent, "html, body, main")) break;
    levels.push(parent);
  }
  // A card whose heading alone is hidden is not hidden.
  const card = levels.findIndex((level) => isCard(level) && !matches(level, "section"));
  const body = levels.find((level) => lettersIn(level) !== lettersIn(anchor));
  const showing = card > 0 && matches(anchor, ANY_HEADING) && !isVisible(anchor) && body && showsText(body);
  return levels.slice(showing ? card : 0).map((element) => ({ element, card: isCard(element) }));
}

/**
 * @param {string[]} name
 * @param {boolean} whole Whether it is all that the owner called the item.
 * @returns {Place[]}
 */
function textPlaces(name, whole) {
  const holders = new Set(bodyElements().filter((element) => says(element, name)));
  const innermost = [...holders].filter((element) => !childrenOf(element).some((child) => isElement(child) && holders.has(child)));
  return innermost.flatMap((element) => {
    const heading = closest(element, ANY_HEADING);
    if (!heading && closest(element, NOT_CONTENT)) return [];
    const evidence = heading ? headingEvidence(heading, name, whole) : textEvidence(element, name, whole);
    // "Late set is now shown" reports on the item, and is not it.
    const reports = evidence !== "heading" && closest(element, "[role=status], [aria-live]:not(:has(*))");
    return reports ? [] : [{ anchor: heading ?? element, evidence }];
  });
}

/**
 * @param {Element} heading
 * @param {string[]} name
 * @param {boolean} whole
 * @returns {Evidence}
 */
function headingEvidence(heading, name, whole) {
  if (saysOnly(heading, name)) return whole ? "heading" : "label";
  return whole && !matches(heading, "h1") ? "title" : "mention";
}

/**
 * @param {Element} element
 * @param {string[]} name
 * @param {boolean} whole
 * @returns {Evidence}
 */
function textEvidence(element, name, whole) {
  const block = lineage(element).find((each) => !matches(each, PHRASING) || !hasOwnText(lineage(each)[1])) ?? element;
  if (!`${wordsIn(block).join(" ")} `.startsWith(`${name.join(" ")} `)) return "mention";
  return whole && saysOnly(element, name) ? "title" : "opening";
}

/**
 * The elements whose id, class or label is the name, give or take a word like "card".
 * @param {string[]} name
 */
function labelled(name) {
  const core = withoutSorts(name).join("");
  const byTag = name.length === 1 && ELEMENTS_CALLED.get(name[0]);
  return bodyElements().filter((element) => {
    if (closest(element, "button, a, [role=button], script, style")) return false;
    const attributes = element.getAttributeNames().filter((key) => /^(id|aria-label|alt|data-.*)$/.test(key));
    const labels = [...element.classList, ...attributes.map((key) => element.getAttribute(key) ?? "")];
    const named = labels
      .map((label) => wordsOf(label.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")))
      .some((words) => words.join("") === name.join("") || (core !== "" && withoutSorts(words).join("") === core));
    return named || (byTag && matches(element, byTag));
  });
}

/**
 * What stands for an item that holds its own control, as a banner holds its "Dismiss".
 * @param {Element} element
 * @param {(element: Element) => boolean} holdsControl
 * @returns {Element[]}
 */
function partsBeside(element, holdsControl) {
  const parts = childrenOf(element)
    .filter(isElement)
    .filter((child) => !matches(child, NOT_CONTENT) && lettersIn(child) !== "")
    .flatMap((child) => (holdsControl(child) ? partsBeside(child, holdsControl) : [child]));
  return parts.length === 0 && hasOwnText(element) ? [element] : parts;
}

/**
 * A card may have lesser headings under its own.
 * @param {Element} parent
 * @param {Element} anchor
 */
function hasOtherHeading(parent, anchor) {
  const headings = descendantsOf(parent).filter((each) => matches(each, ANY_HEADING));
  const others = headings.filter((heading) => !holds(anchor, heading));
  const leads = headings[0] === anchor && isCard(parent) && !matches(parent, "section");
  return others.some((heading) => !leads || heading.localName <= anchor.localName);
}

/** @param {Element} element */
function isCard(element) {
  const names = [...element.classList, element.getAttribute("id") ?? ""];
  const called = names.some((name) => /(card|item|event|panel|banner)$/i.test(name));
  return called || matches(element, "article, section, aside, dialog, li, tr");
}

/** Those of the page's body, and of its frames'. */
function bodyElements() {
  return allElements().filter((element) => !matches(element, "html, head, head *, body"));
}

/** @param {Element} element */
function hasOwnText(element) {
  return childrenOf(element).some((node) => isText(node) && letters(node.data) !== "");
}

/**
 * @param {Element} element
 * @param {string[]} name
 */
function says(element, name) {
  // The first test is the quick one.
  if (!lettersIn(element).includes(name[0])) return false;
  return saysOnly(element, name) || ` ${wordsIn(element).join(" ")} `.includes(` ${name.join(" ")} `);
}

/**
 * @param {Element} element
 * @param {string[]} name
 */
function saysOnly(element, name) {
  return [wordsIn(element), wordsOf(textIn(element))].some((words) => words.join("") === name.join(""));
}

/** @param {Element} element */
function wordsIn(element) {
  return wordsOf(textNodesOf(element).map((node) => node.data).join(" "));
}

/**
 * Without case, punctuation, pictures or a plural's "s".
 * @param {string} text
 */
function wordsOf(text) {
  const words = text.normalize("NFKC").toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return words.map((word) => word.replace(/(?<=...)s$/, ""));
}

/** @param {Element} element */
function lettersIn(element) {
  return letters(textIn(element));
}

/** @param {string} text */
function letters(text) {
  return text.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}\p{M}]/gu, "");
}

/** @param {string[]} words */
function withoutSorts(words) {
  return words.slice(0, words.findLastIndex((word) => !SORTS.has(word)) + 1);
}
