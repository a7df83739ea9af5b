// Finds out whether something opaque lies over all of a rectangle, wherever a person scrolls.

/* exported coverOf, isLifted */

/** These float over the page for a while, and what lies beneath them has not gone. */
const FLOATING = "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]";
const COVER_SAMPLES = [0.5, 0.03, 0.97];
/** Each text is held against each of these boxes. */
const MAX_OPAQUE_BOXES = 2000;

/**
 * @param {Rect} rect
 * @param {Element} owner The element whose box or text it is.
 * @param {Clip[]} clips
 * @returns {Obstacle | undefined}
 */
function coverOf(rect, owner, clips) {
  const suspects = opaqueBoxesOf(owner.ownerDocument)
    .filter(({ box, fillsViewport }) => fillsViewport || exceeds(intersection(box, rect)))
    .filter(({ element, fillsViewport }) => mayLieOver(element, owner) && (fillsViewport || staysOver(element, owner, rect)))
    .map(({ element }) => element);
  const veiled = lineage(owner).slice(1).filter(hasVeil);
  const boxed = suspects.length + veiled.length > 0 && boxedOf(owner);
  if (!boxed) return undefined;

  let cover;
  for (const point of pointsIn(rect, COVER_SAMPLES).filter((each) => !blockingClip(speckAt(each), clips, 1))) {
    const stack = stackAt(point, boxed, clips);
    // Such as a corner that is rounded off.
    if (!stack.includes(boxed) && takesTheMouse(boxed)) continue;
    cover = foundOver(suspects, veiled, boxed, stack) ?? suspects.find((suspect) => isPlainlyOver(suspect, boxed, point));
    if (!cover) return undefined;
  }
  return cover && { cause: `is covered by ${veiled.includes(cover) ? "a pseudo-element of " : ""}${describe(cover)}` };
}

/**
 * @param {Element[]} suspects
 * @param {Element[]} veiled
 * @param {Element} boxed
 * @param {Element[]} stack An element is in it for its pseudo-elements too, and last for its own background.
 */
function foundOver(suspects, veiled, boxed, stack) {
  const over = stack.slice(0, Math.max(stack.indexOf(boxed), 0));
  return over.find((each) => (stack.lastIndexOf(each) < over.length ? suspects : veiled).includes(each));
}

/**
 * Only the browser knows the whole order of painting, and it tells only of what takes the mouse.
 * For the rest, this knows the commonest case: a positioned box that comes later, or higher.
 * @param {Element} cover
 * @param {Element} boxed
 * @param {Point} point
 */
function isPlainlyOver(cover, boxed, point) {
  if (takesTheMouse(cover) && takesTheMouse(boxed)) return false;
  const [upper, lower] = [[cover, boxed], [boxed, cover]].map(([one, other]) => lineage(one).filter((each) => !holds(each, other)));
  const [top, rival] = [upper.at(-1), lower.at(-1)];
  if (!top || !rival || styleOf(top).position === "static" || lower.some(isInTopLayer)) return false;
  const levelOf = (/** @type {Element} */ each) => Number(styleOf(each).zIndex) || 0;
  const lead = Math.min(...upper.map(levelOf)) - Math.max(...lower.map(levelOf));
  const isLater = !!(rival.compareDocumentPosition(top) & Node.DOCUMENT_POSITION_FOLLOWING);
  const isThere = encloses(grown(rectOf(cover), 1), speckAt(point)) && !blockingClip(speckAt(point), clipsOn(cover), 1);
  return (lead > 0 || (lead === 0 && isLater)) && isThere && !hidingStyle(cover);
}

/** @type {(framed: Document) => {element: Element, box: Rect, fillsViewport: boolean}[]} */
const opaqueBoxesOf = perGlance((framed) => {
  const opaque = allElements().filter((element) => element.ownerDocument === framed && isOpaque(styleOf(element)) && isSolid(element));
  const isInFlow = (/** @type {Element} */ element) => Number(!isLifted(styleOf(element)));
  const likeliest = opaque.sort((a, b) => isInFlow(a) - isInFlow(b)).slice(0, MAX_OPAQUE_BOXES);
  return likeliest.map((element) => {
    const box = rectOf(element);
    return { element, box, fillsViewport: styleOf(element).position === "fixed" && encloses(box, viewportOf(framed).box) };
  });
});

/** @type {(element: Element) => boolean} Whether it has pseudo-elements that are lifted, and all opaque. */
const hasVeil = perGlance((element) => {
  const pseudos = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo));
  const lifted = pseudos.filter((style) => style.content !== "none" && style.position === "absolute");
  return lifted.length > 0 && lifted.every((style) => isOpaque(style) && !letsLightThrough(style)) && isSolid(element);
});

/** @param {CSSStyleDeclaration} style */
function isLifted({ position }) {
  return position === "absolute" || position === "fixed";
}

/** @param {CSSStyleDeclaration} style */
function isOpaque({ backgroundColor, backgroundImage, backgroundSize, backgroundClip }) {
  const isSolidGradient = /^[a-z-]+-gradient\((?!.*(rgba|\/))/.test(backgroundImage) && backgroundSize === "auto";
  return (alphaOf(backgroundColor) === 1 || isSolidGradient) && backgroundClip === "border-box";
}

/** @param {CSSStyleDeclaration} style */
function letsLightThrough({ opacity, filter, maskImage, mixBlendMode }) {
  return opacity !== "1" || filter !== "none" || maskImage !== "none" || mixBlendMode !== "normal";
}

/** @type {(element: Element) => boolean} Whether what it paints opaque hides what is beneath. */
const isSolid = perGlance((element) => {
  const parent = parentOf(element);
  return !matches(element, FLOATING) && !letsLightThrough(styleOf(element)) && (!parent || isSolid(parent));
});

/**
 * Rules out, without asking the browser, the many backgrounds that can only lie beneath.
 * @param {Element} suspect
 * @param {Element} owner
 */
function mayLieOver(suspect, owner) {
  const isSunk = (/** @type {Element} */ each) => Number(styleOf(each).zIndex) < 0;
  return suspect !== owner && !matches(suspect, "html, body") && (lineage(owner).some(isSunk) || !(holds(suspect, owner) || isSunk(suspect)));
}

/**
 * Whether no scrolling can part them.
 * @param {Element} cover
 * @param {Element} owner
 * @param {Rect} rect
 */
function staysOver(cover, owner, rect) {
  const pinOf = (/** @type {Element} */ element) => lineage(element).find((each) => ["fixed", "sticky"].includes(styleOf(each).position));
  const scrolling = (/** @type {Clip[]} */ clips) => clips.filter(({ slack }) => slack && Object.values(slack).some((pixels) => pixels >= 1));
  const [moving, [ownersClip]] = [scrolling(clipsOn(cover)), scrolling(clipsIn(owner))];
  // A pinned bar is as much a passing visitor as a dialog is.
  if (pinOf(cover) === pinOf(owner) && moving[0]?.scroller === ownersClip?.scroller) return true;
  if (pinOf(cover) || ownersClip) return false;
  const swept = moving.reduce((region, { slack }) => grown(region, slack ?? 0), rect);
  return moving.length === 0 || encloses(grown(rectOf(cover), 1), swept);
}
