// Finds the boxes through which an element is seen, and how far a person can scroll each of them.

/* exported clipsIn, isInTopLayer, isReachable, overflowSource */

/**
 * @typedef {object} Clip
 * @property {Element | null} by Null for the page's own viewport.
 * @property {string} rule The style that makes it clip.
 * @property {Rect} box
 * @property {(region: Rect) => boolean} [meets] For a shape that does not fill its box.
 * @property {Element | Window} [scroller]
 * @property {Margins} [slack] How far a person can scroll towards each side from here.
 * @property {boolean} [isLazy] What it holds gets its place only once it is in view.
 */

const SCROLLING = ["auto", "scroll"];
/** With any of these, an element holds its fixed descendants too. */
const HOLDS_FIXED = ["transform", "translate", "rotate", "scale", "perspective", "filter", "backdrop-filter"];

/**
 * The first of the clips that leaves nothing of the rectangle, however a person scrolls.
 * @param {Rect} rect
 * @param {Clip[]} clips From the inside out.
 * @param {number} least No more than this many pixels across count as nothing.
 */
function blockingClip(rect, clips, least) {
  let region = rect;
  return clips.find(({ box, slack, meets, isLazy }) => {
    if (isLazy) {
      region = grown(box, 2);
      return false;
    }
    if (slack) {
      region = intersection(region, grown(box, slack));
      if (!exceeds(region, least)) return true;
      // Every place that scrolling can bring it to.
      region = grown(region, { left: slack.right, top: slack.bottom, right: slack.left, bottom: slack.top });
    }
    region = intersection(region, box);
    return !exceeds(region, least) || meets?.(region) === false;
  });
}

/**
 * Whether scrolling can bring the point into view.
 * @param {Point} point
 * @param {Clip[]} clips
 */
function isReachable(point, clips) {
  return !blockingClip(speckAt(point), clips, 1);
}

/** @type {(element: Element) => Clip[]} Those of its own box. */
const clipsOn = perGlance((element) => {
  const { display, position } = styleOf(element);
  return display === "contents" ? clipsAbove(element, "static") : [...shapesOf(element), ...clipsAbove(element, position)];
});

/** @type {(element: Element) => Clip[]} Those of its content. */
const clipsIn = perGlance((element) => [...overflowOf(element), ...clipsOn(element)]);

/**
 * A positioned box escapes the overflow of all that lies between it and its containing block.
 * @param {Element} element
 * @param {string} position
 * @returns {Clip[]}
 */
function clipsAbove(element, position) {
  const [parent, frame] = [parentOf(element), frameOf(element.ownerDocument)];
  if (!parent || parent === frame || isInTopLayer(element)) {
    const viewport = viewportOf(element.ownerDocument);
    return [position === "fixed" ? { ...viewport, slack: undefined } : viewport, ...(frame ? clipsOn(frame) : [])];
  }
  return isContainingBlock(parent, position) ? clipsIn(parent) : [...shapesOf(parent), ...clipsAbove(parent, position)];
}

/** @param {Element} element */
function isInTopLayer(element) {
  return matches(element, ":modal, :popover-open");
}

/**
 * @param {Element} element
 * @param {string} position That of a descendant.
 */
function isContainingBlock(element, position) {
  const style = styleOf(element);
  if (!isLifted({ position })) return true;
  if (style.display === "contents") return false;
  return (
    (position === "absolute" && style.position !== "static") ||
    HOLDS_FIXED.some((property) => style.getPropertyValue(property) !== "none" || style.willChange.includes(property)) ||
    /layout|paint|content|strict/.test(style.contain) ||
    style.contentVisibility !== "visible" ||
    style.transformStyle === "preserve-3d"
  );
}

/**
 * @param {Element} element
 * @returns {Clip[]}
 */
function overflowOf(element) {
  const { display, overflow, overflowX, overflowY, overflowClipMargin, contain, contentVisibility } = styleOf(element);
  const isContained = /paint|content|strict/.test(contain) || contentVisibility === "auto";
  if (overflow === "visible" && !isContained) return [];
  const hasNoBox = /^(inline|contents|table-(row|.*-group))$/.test(display) && element.localName !== "svg";
  if (hasNoBox || (element === overflowSource(element.ownerDocument) && !isContained)) return [];

  const margin = overflow === "clip" ? parseFloat(overflowClipMargin) || 0 : 0;
  const box = grown(boxWithin(element, "padding"), margin);
  // A box that is turned has a rectangle around it even if it is flat.
  if (margin === 0 && isA(element, HTMLElement)) {
    if (element.clientWidth === 0) box.right = box.left;
    if (element.clientHeight === 0) box.bottom = box.top;
  }
  if (overflowX === "visible" && !isContained) [box.left, box.right] = [-Infinity, Infinity];
  if (overflowY === "visible" && !isContained) [box.top, box.bottom] = [-Infinity, Infinity];
  const slack = slackOf(element, SCROLLING.includes(overflowX), SCROLLING.includes(overflowY));
  const isSkipped = (/** @type {Element} */ child) =>
    child.checkVisibility() && !child.checkVisibility({ contentVisibilityAuto: true });
  const isLazy = contentVisibility === "auto" && childrenOf(element).filter(isElement).some(isSkipped);
  const rule = overflow === "visible" ? "contain: paint" : `overflow: ${overflow}`;
  return [{ by: element, rule, box, scroller: element, slack, isLazy }];
}

/**
 * The element whose `overflow` applies to the viewport.
 * @param {Document} framed
 */
function overflowSource({ documentElement: root, body }) {
  return styleOf(root).overflow === "visible" ? (body ?? root) : root;
}

/** @type {(framed: Document) => Clip} */
const viewportOf = perGlance((framed) => {
  const [by, scroller] = [frameOf(framed), framed.defaultView ?? window];
  const box = by ? boxWithin(by, "content") : { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const { overflow, overflowX, overflowY } = styleOf(overflowSource(framed));
  const isLocked = /^(no|off|noscroll)$/i.test(by?.getAttribute("scrolling") ?? "");
  const scrolls = (/** @type {string} */ value) => !isLocked && value !== "hidden" && value !== "clip";
  const slack = slackOf(scroller, scrolls(overflowX), scrolls(overflowY));
  return { by, rule: isLocked ? 'scrolling="no"' : `overflow: ${overflow}`, box, scroller, slack };
});

/**
 * @param {Element | Window} scroller
 * @param {boolean} sideways Whether a person can scroll it that way.
 * @param {boolean} down
 * @returns {Margins}
 */
function slackOf(scroller, sideways, down) {
  const isViewport = isA(scroller, Window);
  const box = isViewport ? (scroller.document.body ?? scroller.document.documentElement) : scroller;
  const { direction, writingMode, display, flexDirection, flexWrap } = styleOf(box);
  const isFlex = !isViewport && display.includes("flex");
  const [along, across] = [isFlex && flexDirection.endsWith("reverse"), isFlex && flexWrap.endsWith("reverse")];
  const [flipsRows, flipsColumns] = flexDirection.startsWith("row") ? [along, across] : [across, along];
  const startsRight = writingMode.endsWith("-rl") || (direction === "rtl") !== flipsRows;
  /** @type {(offset: number, range: number, fromEnd: boolean) => number[]} */
  const bothWays = (offset, range, fromEnd) =>
    offset < 0 || (offset === 0 && fromEnd) ? [range + offset, -offset] : [offset, range - offset];

  const [offset, range] = [scrollOffsetOf(scroller), scrollRangeOf(scroller)];
  const [left, right] = sideways ? bothWays(offset.left, range.x, startsRight) : [0, 0];
  const [top, bottom] = down ? bothWays(offset.top, range.y, flipsColumns) : [0, 0];
  const scale = isViewport ? { x: 1, y: 1 } : scaleOf(box);
  return { left: left * scale.x, top: top * scale.y, right: right * scale.x, bottom: bottom * scale.y };
}
