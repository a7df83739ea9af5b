// Writes CSS selectors that still match an element after a click, or a repair, changes its state.

/* exported lastingSelectors, pathTo, withoutState */

const STATE_WORD =
  /(^|[-_])(hidden|hide|invisible|none|off|collapsed|closed|concealed|visible|show|shown|open|opened|active|revealed|expanded|state)$/i;
const HIDING_STYLES = { display: "none", visibility: "hidden", opacity: "0", "max-height": "0px", height: "0px" };
const MAX_CLASSES = 3;
const MAX_SELECTOR_LENGTH = 256;

/** @type {Set<string> | undefined} */
let knownHidingClasses;

/**
 * Selectors that match only this element, the most lasting first.
 * @param {Element} element
 * @param {boolean} [counted] Whether a position holds only among this many siblings.
 */
function lastingSelectors(element, counted) {
  const around = ancestry(element).slice(1);
  const landmark = around.find((each) => ownSelectors(each).length > 0);
  const nearby = landmark ? [`${ownSelectors(landmark)[0]} > ${pathTo(element, landmark, counted)}`] : [];
  const selectors = [...ownSelectors(element), ...nearby, pathTo(element, null, counted)];
  return [...new Set(selectors)].filter((selector) => matchesOnly(selector, element));
}

/** @param {Element} element */
function ownSelectors(element) {
  const id = element.getAttribute("id");
  const data = element
    .getAttributeNames()
    .filter((name) => /^data-[a-z-]+$/.test(name) && !STATE_WORD.test(name))
    .map((name) => [name, element.getAttribute(name) ?? ""])
    .filter(([, value]) => /^[\w -]{1,40}$/.test(value) && !/^(true|false)$/.test(value) && !STATE_WORD.test(value))
    .map(([name, value]) => `[${name}="${value}"]`);
  const classes = [...element.classList]
    .filter((name) => !STATE_WORD.test(name) && !hidingClasses().has(name))
    .slice(0, MAX_CLASSES)
    .map((name) => `.${CSS.escape(name)}`);
  const tag = matches(element, "body, main, header, footer, nav, aside, dialog, h1") ? [element.localName] : [];
  const selectors = [id ? `#${CSS.escape(id)}` : "", ...data.slice(0, 1), classes.join(""), ...classes, ...tag];
  return selectors.filter((selector) => matchesOnly(selector, element));
}

/**
 * The way down to an element. It counts by type, so a button that a repair adds does not shift it.
 * @param {Element} element
 * @param {Element | null} from
 * @param {boolean} [counted]
 */
function pathTo(element, from, counted) {
  const upwards = ancestry(element);
  return upwards
    .slice(0, from ? upwards.indexOf(from) : undefined)
    .map((each) => {
      if (matches(each, "html, body")) return each.localName;
      const fromEnd = counted ? `:nth-last-of-type(${placeOf(each, "nextElementSibling")})` : "";
      return `${CSS.escape(each.localName)}:nth-of-type(${placeOf(each, "previousElementSibling")})${fromEnd}${stepInside(each)}`;
    })
    .reverse()
    .join(" > ");
}

/**
 * One more than the siblings of its type on that side.
 * @param {Element} element
 * @param {"previousElementSibling" | "nextElementSibling"} side
 */
function placeOf(element, side) {
  // As in `parentNodeOf`, a form's field could shadow the property.
  const beside = (/** @type {Element} */ each) => Reflect.get(Element.prototype, side, each);
  let place = 1;
  for (let other = beside(element); other; other = beside(other)) {
    if (other.localName === element.localName) place += 1;
  }
  return place;
}

/**
 * @param {string} selector
 * @param {Element} element
 */
function matchesOnly(selector, element) {
  return selector.length <= MAX_SELECTOR_LENGTH && selector.isWellFormed() && findsOnly(selector, element);
}

/**
 * `.card.sold` for `.card.sold:not(.hidden)`.
 * @param {string} selector
 */
function withoutState(selector) {
  return selector
    .replace(/:not\([^()]*\)|:(visible|hidden)\b|\[(hidden|open|style|aria-hidden|aria-expanded)[^\]]*\]/g, "")
    .replace(/\.([\w-]+)/g, (whole, name) => (STATE_WORD.test(name) ? "" : whole));
}

/** The classes by which the page's styles hide things, whatever they are called. */
function hidingClasses() {
  knownHidingClasses ??= new Set(
    allTrees()
      .flatMap((tree) => [...tree.styleSheets, ...tree.adoptedStyleSheets])
      .flatMap(styleRules)
      .filter(({ style }) => Object.entries(HIDING_STYLES).some(([key, value]) => style.getPropertyValue(key) === value))
      .flatMap(({ selectorText }) => selectorText.split(","))
      .filter((selector) => !selector.includes("::"))
      .flatMap((selector) => {
        const subject = selector.trim().split(/[ >+~]/).at(-1) ?? "";
        const names = [...subject.matchAll(/\.([\w-]+)/g)].map(([, name]) => name);
        // In `.card.hidden`, only the second is a state.
        return names.some((name) => STATE_WORD.test(name)) ? [] : names.slice(-1);
      }),
  );
  return knownHidingClasses;
}

/**
 * @param {CSSStyleSheet | CSSRule} parent
 * @returns {CSSStyleRule[]}
 */
function styleRules(parent) {
  if (isA(parent, CSSStyleRule)) return [parent];
  try {
    const holdsRules = isA(parent, CSSStyleSheet) || isA(parent, CSSGroupingRule);
    return holdsRules ? [...parent.cssRules].flatMap(styleRules) : [];
  } catch {
    // A sheet from another origin does not show its rules.
    return [];
  }
}
