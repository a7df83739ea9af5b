// Finds the styles that hide an element wherever it is.

/* exported hidingStyle, isRendered */

/** No eye can make out what is fainter. */
const FAINTEST = 0.01;
/** What these hold is drawn only where something refers to it. */
const SVG_TEMPLATES = "defs, symbol, clipPath, mask, pattern, marker";

/** @type {(element: Element) => boolean} Whether it takes part in the layout. */
const isRendered = perGlance((element) => {
  const frame = frameOf(element.ownerDocument);
  if (element.checkVisibility()) return !isUndrawnSvg(element) && (!frame || isRendered(frame));
  const parent = parentOf(element);
  return styleOf(element).display === "contents" && !!parent && isRendered(parent) && !skipsContent(parent);
});

/**
 * The browser lays these out all the same.
 * @param {Element} element
 */
function isUndrawnSvg(element) {
  return "ownerSVGElement" in element && lineage(element).some((each) => matches(each, SVG_TEMPLATES) || styleOf(each).display === "none");
}

/**
 * Whether it keeps its children out of the layout, a summary aside.
 * @param {Element} element
 */
function skipsContent(element) {
  const fold = element.localName === "details" ? getComputedStyle(element, "::details-content") : undefined;
  return [styleOf(element), fold].some((style) => style?.contentVisibility === "hidden");
}

/**
 * What hides the element's own box and text. After `visibility`, a descendant may still show.
 * @param {Element} element
 * @returns {Obstacle | undefined}
 */
function hidingStyle(element) {
  if (!isRendered(element)) return whyNotRendered(element);
  const { visibility } = styleOf(element);
  if (visibility === "visible") return hidingEffect(element);
  // From the outside in, since it is inherited.
  const by = lineage(element).findLast((each) => styleOf(each).visibility === visibility);
  return { by, cause: `has visibility: ${visibility}` };
}

/**
 * @param {Element} element
 * @returns {Obstacle}
 */
function whyNotRendered(element) {
  const [, ...around] = lineage(element);
  const by = [element, ...around].findLast(
    (each) => styleOf(each).display === "none" || (each !== element && skipsContent(each) && !isOwnSummary(each, element)),
  );
  if (by) return { by, cause: whyClosed(by) };
  const template = closest(element, SVG_TEMPLATES);
  if (template) return { by: template, cause: "is never drawn in place" };
  const unslotted = [element, ...around].find((each) => !each.assignedSlot && each.parentElement?.shadowRoot);
  return unslotted ? { by: unslotted, cause: "is in no slot of its parent's shadow root" } : { cause: "is not rendered" };
}

/**
 * @param {Element} details
 * @param {Element} element
 */
function isOwnSummary(details, element) {
  return closest(element, "details > summary")?.parentElement === details;
}

/** @param {Element} element It is not rendered, or its content is not. */
function whyClosed(element) {
  if (element.hasAttribute("hidden")) return "has the hidden attribute";
  if (matches(element, ":is(details, dialog):not([open]), [popover]:not(:popover-open)")) return "is closed";
  return styleOf(element).display === "none" ? "has display: none" : "has content-visibility: hidden";
}

/** @type {(element: Element) => Obstacle | undefined} The outermost. No descendant can undo it. */
const hidingEffect = perGlance((element) => {
  const frame = frameOf(element.ownerDocument);
  const parent = isInTopLayer(element) ? frame : parentOf(element);
  const outer = parent && (parent === frame ? hidingStyle(parent) : hidingEffect(parent));
  const cause = outer ? undefined : ownEffect(element);
  return outer ?? (cause ? { by: element, cause } : unreadFade(element));
});

/** @param {Element} element */
function ownEffect(element) {
  const { display, opacity, filter, maskImage, maskSize } = styleOf(element);
  if (display === "contents") return undefined;
  if (Number(opacity) <= FAINTEST) return `has opacity: ${opacity}`;
  if (Number(/opacity\(([^)]*)\)/.exec(filter)?.[1]) <= FAINTEST) return `has filter: ${filter}`;
  if (maskImage !== "none" && masksAll(maskImage, maskSize)) return "has a mask that lets nothing through";
  return facesAway(element) ? "faces away, with backface-visibility: hidden" : undefined;
}

/**
 * @param {string} image
 * @param {string} size
 */
function masksAll(image, size) {
  if (valuesOf(image).length > 1) return false;
  const colours = image.includes("gradient(") ? image.match(/(?:rgba?|color|(?:ok)?l(?:ab|ch))\([^()]*\)/g) : null;
  return valuesOf(size).some((length) => parseFloat(length) === 0) || !!colours?.every((colour) => alphaOf(colour) === 0);
}

/** @param {Element} element */
function facesAway(element) {
  // In a scene of its own, each child has its own front.
  if (styleOf(element).backfaceVisibility !== "hidden" || keepsDepth(element)) return false;
  let turn = rotationOf(element);
  for (const each of lineage(element).slice(1).filter((each) => styleOf(each).display !== "contents")) {
    if (!keepsDepth(each)) break;
    turn = rotationOf(each).multiply(turn);
  }
  return turn.inverse().m33 < 0;
}

/**
 * Several other styles flatten an element whatever its `transform-style` says.
 * @param {Element} element
 */
function keepsDepth(element) {
  const { transformStyle, overflow, opacity, filter, clipPath, maskImage } = styleOf(element);
  const isGrouped = overflow !== "visible" || opacity !== "1" || [filter, clipPath, maskImage].some((value) => value !== "none");
  return transformStyle === "preserve-3d" && !isGrouped;
}

/** @param {Element} element */
function rotationOf(element) {
  const { transform, rotate } = styleOf(element);
  const parts = valuesOf(rotate);
  const turned = { 2: `rotate${parts[0]}(${parts[1]})`, 4: `rotate3d(${parts})` }[parts.length];
  return new DOMMatrix(turned).multiply(new DOMMatrix(transform));
}
