// Rectangles, always in the pixels of the page's own viewport, whichever frame they are in.

/* exported boxWithin, elementAt, encloses, hasArea, intersection, pointsIn, rectsOfText, speckAt */

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Rect
 * @typedef {Rect} Margins A distance for each side.
 */

/** @param {Rect} rect */
function sizeOf({ left, top, right, bottom }) {
  return { width: right - left, height: bottom - top };
}

/**
 * @param {Rect} rect
 * @param {number} least Both sides must be longer.
 */
function exceeds({ left, top, right, bottom }, least = 0) {
  return right - left > least && bottom - top > least;
}

/**
 * @param {Rect} one
 * @param {Rect} other
 * @returns {Rect} It is inside out if they do not meet.
 */
function intersection(one, other) {
  const [left, top] = [Math.max(one.left, other.left), Math.max(one.top, other.top)];
  return { left, top, right: Math.min(one.right, other.right), bottom: Math.min(one.bottom, other.bottom) };
}

/**
 * @param {Rect} outer
 * @param {Rect} inner
 */
function encloses(outer, inner) {
  return outer.left <= inner.left && outer.top <= inner.top && outer.right >= inner.right && outer.bottom >= inner.bottom;
}

/**
 * @param {Rect} rect
 * @param {Margins | number} by
 * @returns {Rect}
 */
function grown({ left, top, right, bottom }, by) {
  const sides = typeof by === "number" ? { left: by, top: by, right: by, bottom: by } : by;
  return { left: left - sides.left, top: top - sides.top, right: right + sides.right, bottom: bottom + sides.bottom };
}

/**
 * @param {Rect} rect
 * @param {number[]} fractions Of its width, and of its height.
 * @returns {Point[]}
 */
function pointsIn(rect, fractions) {
  const { width, height } = sizeOf(rect);
  return fractions.flatMap((y) => fractions.map((x) => ({ x: rect.left + x * width, y: rect.top + y * height })));
}

/** @param {Point} point */
function speckAt({ x, y }) {
  return grown({ left: x, top: y, right: x, bottom: y }, 1);
}

/**
 * @param {Rect} rect As the document `framed` measures it.
 * @param {Document} framed
 * @returns {Rect}
 */
function onPage({ left, top, right, bottom }, framed) {
  const frame = frameOf(framed);
  if (!frame) return { left, top, right, bottom };
  const [box, { x, y }] = [boxWithin(frame, "content"), scaleOf(frame)];
  return { left: box.left + left * x, top: box.top + top * y, right: box.left + right * x, bottom: box.top + bottom * y };
}

/** @type {(element: Element) => Rect} */
const rectOf = perGlance((element) => onPage(element.getBoundingClientRect(), element.ownerDocument));

/**
 * One for each of its lines or columns, unless that has no area.
 * @param {Element} element
 */
function rectsOf(element) {
  // A level line is all stroke, which its rectangle leaves out.
  const isStroked = "getTotalLength" in element && styleOf(element).stroke !== "none";
  const half = isStroked ? parseFloat(styleOf(element).strokeWidth) / 2 : 0;
  return [...element.getClientRects()]
    .map((rect) => grown(onPage(rect, element.ownerDocument), half))
    .filter((rect) => exceeds(rect));
}

/** A document updates every range of its own at each change, so one serves for all texts. */
const textRange = new Range();

/** @param {Text} text */
function rectsOfText(text) {
  textRange.selectNodeContents(text);
  return [...textRange.getClientRects()].map((rect) => onPage(rect, text.ownerDocument)).filter((rect) => exceeds(rect));
}

/** @param {Element} element */
function hasArea(element) {
  return rectsOf(element).length > 0;
}

/**
 * By how much transforms enlarge it.
 * @param {Element} element
 */
function scaleOf(element) {
  if (!isA(element, HTMLElement)) return { x: 1, y: 1 };
  const { width, height } = sizeOf(rectOf(element));
  // The untransformed size is known only in whole pixels.
  const ratio = (/** @type {number} */ drawn, /** @type {number} */ laid) =>
    laid === 0 || Math.abs(drawn - laid) < 1 ? 1 : drawn / laid;
  return { x: ratio(width, element.offsetWidth), y: ratio(height, element.offsetHeight) };
}

/**
 * @param {Element} element
 * @param {"padding" | "content"} edge
 */
function boxWithin(element, edge) {
  const [style, { x, y }] = [styleOf(element), scaleOf(element)];
  const length = (/** @type {string} */ property) => parseFloat(style.getPropertyValue(property)) || 0;
  const inset = (/** @type {string} */ side) =>
    -length(`border-${side}-width`) - (edge === "content" ? length(`padding-${side}`) : 0);
  const [left, right] = [inset("left") * x, inset("right") * x];
  return grown(rectOf(element), { left, top: inset("top") * y, right, bottom: inset("bottom") * y });
}

/**
 * The innermost element that the mouse would reach there.
 * @param {Point} point
 */
function elementAt(point) {
  let [top, { x, y }] = [document.elementFromPoint(point.x, point.y), point];
  for (let tree; top && (tree = innerTreeOf(top)); ) {
    if (isA(tree, Document)) {
      const [box, scale] = [boxWithin(top, "content"), scaleOf(top)];
      [x, y] = [(point.x - box.left) / scale.x, (point.y - box.top) / scale.y];
    }
    // Slotted text counts as its host's, so the element around the slot is only second.
    const inner = tree.elementsFromPoint(x, y).find((each) => each.getRootNode() === tree);
    if (!inner) break;
    top = inner;
  }
  return top;
}
