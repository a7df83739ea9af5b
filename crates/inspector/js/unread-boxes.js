// Asks the browser about boxes whose styles no script can read: those in a closed shadow root, the
// fold of a `details`, and some shapes.

/* exported unreadClip, unreadFade */

/** Where a rectangle is tried, as fractions of each side. */
const UNREAD_SAMPLES = [0.5, 0.05, 0.25, 0.75, 0.95];

/** @param {Element} element */
function mayWrapChildren(element) {
  return element.localName === "details" || (element.localName.includes("-") && !element.shadowRoot);
}

/**
 * @param {Element} element No style that can be read hides it.
 * @returns {Obstacle | undefined}
 */
function unreadFade(element) {
  const by = parentOf(element);
  const isFaded = (/** @type {Element} */ each) => each.checkVisibility() && !each.checkVisibility({ opacityProperty: true });
  return by && mayWrapChildren(by) && isFaded(element) && !isFaded(by) ? { by, cause: "gives its content opacity: 0" } : undefined;
}

/**
 * @param {Rect} rect
 * @param {Element} owner The element whose box or text it is.
 * @param {Clip[]} clips They leave some of it.
 * @returns {Obstacle | undefined}
 */
function unreadClip(rect, owner, clips) {
  const spillsFrom = (/** @type {Element} */ each) => mayWrapChildren(each) && !encloses(grown(rectOf(each), 1), rect);
  const by = lineage(owner).find((each) => hasUnreadShape(each) || spillsFrom(each));
  const boxed = by && boxedOf(owner);
  if (!boxed || !takesTheMouse(boxed)) return undefined;

  const points = pointsIn(rect, UNREAD_SAMPLES).filter((point) => isReachable(point, clips));
  const lacks = (/** @type {Element[]} */ stack) => stack.length > 0 && !stack.includes(boxed);
  if (points.length === 0 || !points.every((point) => lacks(stackAt(point, boxed, clips)))) return undefined;
  if (hasUnreadShape(by)) return { by, cause: `has clip-path: ${shortened(styleOf(by).clipPath, 60)}` };
  return { by, cause: "cuts it off", isUnread: true };
}

/** @param {Element} element */
function hasUnreadShape(element) {
  return styleOf(element).clipPath !== "none" && shapesOf(element).length === 0;
}

/**
 * Whether the browser would tell if the mouse were on it.
 * @param {Element} element
 */
function takesTheMouse(element) {
  const modal = element.ownerDocument.querySelector(":modal");
  return styleOf(element).pointerEvents !== "none" && !closest(element, "[inert]") && (!modal || holds(modal, element));
}
