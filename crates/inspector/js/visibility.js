// The one rule for what a person could see, after scrolling as a person can: an element is visible
// if some of what it or its descendants paint can be brought onto the screen.

/* exported isLegible, isVisible, missingTextOf, obstacleTo */

/**
 * @typedef {object} Obstacle What keeps something from being seen.
 * @property {Element | null} [by]
 * @property {string} [cause] A predicate, of `by` if there is one.
 * @property {Clip} [clip]
 * @property {boolean} [isUnread] Whether its styles are out of Muster's sight, so that it may yet scroll.
 */

/** A sliver of a box that is no wider is an error of rounding. */
const SLIVER_PX = 0.4;
/** Text for screen readers is often left a box of one pixel. */
const TEXT_SLIVER_PX = 1;
/** These are painted by the browser, whatever their styles and children. */
const SELF_PAINTING = "img, svg, image, use, canvas, video, audio, iframe, embed, object, input, select, option, textarea, progress, meter";

/** @param {Element} element */
function isVisible(element) {
  // What has nothing to paint, such as a backdrop, is judged by its box.
  return showsPaint(element) || (!hidingStyle(element) && hasNoPaint(element) && !obstacleToBox(element));
}

/** @param {Text} text */
function isLegible(text) {
  return /\S/.test(text.data) && !obstacleToText(text);
}

/**
 * Its first text, if no more shows of it than a border or a background.
 * @param {Element} element
 */
function missingTextOf(element) {
  const isPicture = (/** @type {Element} */ each) => matches(each, SELF_PAINTING) || styleOf(each).backgroundImage.includes("url(");
  const isBlank = isVisible(element) && !showsText(element) && ![element, ...descendantsOf(element)].some((each) => isPicture(each) && isVisible(each));
  return isBlank ? textNodesOf(element).find((text) => /\S/.test(text.data) && !isForScreenReaders(text)) : undefined;
}

/** @param {Text} text */
function isForScreenReaders(text) {
  const parent = parentOf(text);
  return !!parent && lineage(parent).map(styleOf).some(({ width, height }) => width === "1px" && height === "1px");
}

/** @type {(element: Element) => boolean} */
const showsPaint = perGlance((element) => {
  if (!isRendered(element) || hidingEffect(element)) return false;
  if (paintsBox(element) && !hidingStyle(element) && !obstacleToBox(element)) return true;
  return childrenOf(element).some((child) => (isText(child) ? isLegible(child) : showsPaint(child)));
});

/** @param {Element} element */
function hasNoPaint(element) {
  return matches(element, "html, body") || !(/\S/.test(textIn(element)) || descendantsOf(element).some(paintsBox));
}

/** @param {Element} element */
function paintsBox(element) {
  if (matches(element, SELF_PAINTING) || isDecorated(styleOf(element))) return true;
  if ("getTotalLength" in element) return isFilledOrStroked(element);
  return PSEUDOS.some((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    const isThere = !["none", "normal"].includes(style.content) && style.display !== "none" && style.opacity !== "0";
    return isThere && (!/^" ?"$/.test(style.content) || isDecorated(style));
  });
}

/**
 * Shadows are left out: that of a closed drawer often reaches onto the screen.
 * @param {CSSStyleDeclaration} style
 */
function isDecorated(style) {
  const hasBorder = (/** @type {string} */ side) =>
    parseFloat(style.getPropertyValue(`border-${side}-width`)) > 0 && alphaOf(style.getPropertyValue(`border-${side}-color`)) > 0;
  return (hasBackground(style) && style.backgroundClip !== "text") || ["top", "right", "bottom", "left"].some(hasBorder);
}

/** @param {CSSStyleDeclaration} style */
function hasBackground({ backgroundColor, backgroundImage }) {
  return alphaOf(backgroundColor) > 0 || backgroundImage !== "none";
}

/** @param {Element} element */
function obstacleToBox(element) {
  return obstacleToRects(rectsOf(element), element, clipsOn(element), SLIVER_PX);
}

/** @type {(text: Text) => Obstacle | undefined} */
const obstacleToText = perGlance((text) => {
  const parent = parentOf(text);
  if (!parent) return { cause: "is not rendered" };
  const styled = hidingStyle(parent) ?? (skipsContent(parent) ? { by: parent, cause: whyClosed(parent) } : undefined);
  if (styled) return styled;
  if (styleOf(parent).fontSize === "0px") return { by: parent, cause: "has font-size: 0" };
  if (!hasInk(parent)) return { by: parent, cause: "has transparent text" };
  return obstacleToRects(rectsOfText(text), parent, clipsIn(parent), TEXT_SLIVER_PX);
});

/** @param {Element} element */
function hasInk(element) {
  if ("getComputedTextLength" in element) return isFilledOrStroked(element);
  const { webkitTextFillColor, webkitTextStrokeWidth, textShadow } = styleOf(element);
  const isPlain = alphaOf(webkitTextFillColor) > 0 || parseFloat(webkitTextStrokeWidth) > 0 || textShadow !== "none";
  return isPlain || lineage(element).map(styleOf).some((style) => style.backgroundClip.includes("text") && hasBackground(style));
}

/** @param {Element} element A shape or a text of an SVG. */
function isFilledOrStroked(element) {
  const { fill, fillOpacity, stroke, strokeOpacity } = styleOf(element);
  return [[fill, fillOpacity], [stroke, strokeOpacity]].some(([paint, opacity]) => paint !== "none" && alphaOf(paint) * Number(opacity) > 0);
}

/**
 * There is none if any one of the rectangles can be seen.
 * @param {Rect[]} rects
 * @param {Element} owner
 * @param {Clip[]} clips
 * @param {number} sliver
 * @returns {Obstacle | undefined}
 */
function obstacleToRects(rects, owner, clips, sliver) {
  /** @type {Obstacle | undefined} */
  let first;
  for (const rect of rects.filter((each) => exceeds(each, sliver))) {
    const clip = blockingClip(rect, clips, sliver);
    const obstacle = clip ? { by: clip.by, clip } : (coverOf(rect, owner, clips) ?? unreadClip(rect, owner, clips));
    if (!obstacle) return undefined;
    first ??= obstacle;
  }
  return first ?? whyFlat(owner);
}

/**
 * @param {Element} element
 * @returns {Obstacle}
 */
function whyFlat(element) {
  const isShrunk = (/** @type {Element} */ each) =>
    isA(each, HTMLElement) && each.offsetWidth > 1 && each.offsetHeight > 1 && !exceeds(rectOf(each), TEXT_SLIVER_PX);
  const by = lineage(element).findLast(isShrunk);
  return by ? { by, cause: "is shrunk to nothing by a transform" } : { cause: "has no width or no height" };
}

/**
 * The most telling of the things that hide an element.
 * @param {Element} element It is not visible.
 * @returns {Obstacle}
 */
function obstacleTo(element) {
  const text = textNodesOf(element).find((node) => /\S/.test(node.data));
  const picture = descendantsOf(element).find(paintsBox);
  return (
    hidingStyle(element) ??
    (hasArea(element) ? obstacleToBox(element) : undefined) ??
    (text ? obstacleToText(text) : picture && obstacleTo(picture)) ??
    whyFlat(element)
  );
}
