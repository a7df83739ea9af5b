// Finds out whether something opaque lies over all of a rectangle, wherever a person scrolls.

/* exported coverOf */

/** These float over the page for a while, and what lies beneath them has not gone. */
const FLOATING = "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]";
const COVER_SAMPLES = [0.5, 0.03, 0.97];
/** Each text is held against each of these boxes. */
const MAX_OPAQUE_BOXES = 2000;

/**
 * @param {Rect} rect
 * @param {Element} owner The element whose box or text it is.
 * @param {Clip[]} clips
 */
function coverOf(rect, owner, clips) {
  const overlaps = (/** @type {{box: Rect}} */ { box }) => exceeds(intersection(box, rect));
  const suspects = opaqueBoxesOf(owner.ownerDocument)
    .filter((opaque) => opaque.fillsViewport || overlaps(opaque))
    .filter(({ element, fillsViewport }) => mayLieOver(element, owner) && (fillsViewport || movesWith(element, owner)))
    .map(({ element }) => element);
  const boxed = suspects.length > 0 && lineage(owner).find((each) => styleOf(each).display !== "contents");
  if (!boxed) return undefined;

  // Only the browser knows the order in which things are painted.
  const [origin, tree] = [rectOf(boxed), /** @type {Document | ShadowRoot} */ (boxed.getRootNode())];
  let cover;
  for (const point of pointsIn(rect, COVER_SAMPLES)) {
    const stack = whileScrolledTo(point, clips, () => {
      const { left, top } = boxed.getBoundingClientRect();
      return tree.elementsFromPoint(left + point.x - origin.left, top + point.y - origin.top);
    });
    const depth = stack.indexOf(boxed);
    if (depth < 0) continue;
    // An element is listed for its pseudo-elements too, and last for its own background.
    cover = suspects.find((suspect) => stack.includes(suspect) && stack.lastIndexOf(suspect) < depth);
    if (!cover) break;
  }
  return cover;
}

/** @type {(framed: Document) => {element: Element, box: Rect, fillsViewport: boolean}[]} */
const opaqueBoxesOf = perGlance((framed) => {
  const opaque = allElements().filter((element) => element.ownerDocument === framed && isOpaque(element));
  const viewport = viewportOf(framed).box;
  return opaque.slice(0, MAX_OPAQUE_BOXES).map((element) => {
    const box = rectOf(element);
    const fills = box.left <= viewport.left && box.top <= viewport.top && box.right >= viewport.right && box.bottom >= viewport.bottom;
    return { element, box, fillsViewport: fills && styleOf(element).position === "fixed" };
  });
});

/** @param {Element} element */
function isOpaque(element) {
  const { backgroundColor, backgroundImage, backgroundSize, backgroundClip } = styleOf(element);
  const isSolidGradient = /^[a-z-]+-gradient\((?!.*(rgba|\/))/.test(backgroundImage) && backgroundSize === "auto";
  if (!(alphaOf(backgroundColor) === 1 || isSolidGradient) || backgroundClip !== "border-box") return false;
  const letsLightThrough = (/** @type {Element} */ each) => {
    const { opacity, filter, maskImage, mixBlendMode } = styleOf(each);
    return opacity !== "1" || filter !== "none" || maskImage !== "none" || mixBlendMode !== "normal";
  };
  return !element.matches("html, body") && !closest(element, FLOATING) && !lineage(element).some(letsLightThrough);
}

/**
 * Rules out, without asking the browser, the many backgrounds that can only lie beneath.
 * @param {Element} suspect
 * @param {Element} owner
 */
function mayLieOver(suspect, owner) {
  const isSunk = (/** @type {Element} */ each) => Number(styleOf(each).zIndex) < 0;
  return suspect !== owner && (lineage(owner).some(isSunk) || !(holds(suspect, owner) || isSunk(suspect)));
}

/**
 * Whether no scrolling can part them.
 * @param {Element} cover
 * @param {Element} owner
 */
function movesWith(cover, owner) {
  const pinOf = (/** @type {Element} */ element) => lineage(element).find((each) => ["fixed", "sticky"].includes(styleOf(each).position));
  const scrollerOf = (/** @type {Clip[]} */ clips) => clips.find(({ slack }) => slack && Object.values(slack).some((pixels) => pixels >= 1))?.scroller;
  const scroller = scrollerOf(clipsOn(cover));
  // A pinned bar is as much a passing visitor as a dialog is.
  return scroller === scrollerOf(clipsIn(owner)) && (pinOf(cover) === pinOf(owner) || (!pinOf(cover) && !scroller));
}
