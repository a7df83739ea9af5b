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
  return matches(element, "input[type=password]") ? "it holds something else" : `it reads ${quotation(text)}`;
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
  const hasText = /\S/.test(textIn(element));
  if (hasText && !showsText(element)) return "its text is hidden, and a border, background or picture of it still shows";
  if (element.hasAttribute("hidden")) return `display: ${styleOf(element).display} overrides its hidden attribute`;
  const { left, right } = rectOf(element);
  const isAside = hasArea(element) && clipsOn(element).some(({ box }) => right <= box.left || left >= box.right);
  return isAside ? "it is only moved aside, where a person can scroll to it" : "it is visible";
}

/** @param {Element} element */
function whyHidden(element, obstacle = obstacleTo(element)) {
  const { by, clip, cause = clip && whyClipped(clip, element) } = obstacle;
  if (!by || by === element) return `it ${cause}`;
  return `${holds(by, element) ? "it" : "its content"} is inside ${describe(by)}, which ${cause}`;
}

/**
 * @param {Clip} clip
 * @param {Element} element
 */
function whyClipped({ by, rule, box, scroller }, element) {
  if (!by) {
    const isLocked = /hidden|clip/.test(rule) && !lineage(element).some((each) => styleOf(each).position === "fixed");
    return `is off the screen, where no scrolling reaches${isLocked ? ` since the page has ${rule}` : ""}${movedBy(element, by)}`;
  }
  if (!scroller) return `has ${rule}`;
  const { width, height } = sizeOf(box);
  if (height > TEXT_SLIVER_PX && width > TEXT_SLIVER_PX) {
    const { maxHeight } = styleOf(by);
    const cap = maxHeight === "none" ? "" : `max-height: ${maxHeight} and `;
    return `has ${cap}${rule} and cuts ${by === element ? "its content" : "it"} off${movedBy(element, by)}`;
  }
  const side = height > TEXT_SLIVER_PX ? "width" : "height";
  const isCapped = styleOf(by).getPropertyValue(`max-${side}`) === "0px";
  return `has ${isCapped ? `max-${side}: 0` : `no ${side}`} and ${rule}`;
}

/**
 * Names what has moved the element, if something within `limit` has.
 * @param {Element} element
 * @param {Element | null} limit
 */
function movedBy(element, limit) {
  const around = lineage(element);
  const within = limit ? around.slice(0, Math.max(around.indexOf(limit), 0)) : around;
  const isMoved = (/** @type {Element} */ each, /** @type {string} */ property) => {
    const [value, { position }] = [styleOf(each).getPropertyValue(property), styleOf(each)];
    if (property.startsWith("trans")) return !["none", "0px", "matrix(1, 0, 0, 1, 0, 0)"].includes(value);
    return valuesOf(value).some((length) => parseFloat(length) < 0) && (property === "margin" || position !== "static");
  };
  for (const property of ["transform", "translate", "margin", "inset"]) {
    const mover = within.find((each) => isMoved(each, property));
    if (mover) return ` (see the ${property === "inset" ? "offsets" : property} of ${describe(mover)})`;
  }
  return "";
}

/** @param {Element} element */
function describe(element) {
  const id = element.getAttribute("id");
  const suffix = id ? `#${id}` : [...element.classList].map((name) => `.${name}`).join("");
  return `\`${element.localName}${suffix}\``;
}
