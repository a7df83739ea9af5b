// Finds the parts of a page that a person can see into, and Muster cannot.

/* exported blindSpotFor, closedHosts */

/** @typedef {{kind: "closed_shadow_root" | "frame" | "canvas", name: string}} BlindSpot */

/** A game has a few labels before its canvas. What says more than this is a page in its own right. */
const MAX_OVERLAY_LENGTH = 100;

/** @type {WeakSet<Element>} No script can tell these, so the browser is asked, and they are put here. */
const closedHosts = new WeakSet();

/**
 * The one that could explain why this step failed, or with no step, any on the page.
 * @param {Step} [step]
 * @returns {BlindSpot | null}
 */
function blindSpotFor(step) {
  const suspects = step?.locator ? suspectsFor(step.action, step.locator) : allElements();
  // An element that is sought hidden may be in one that is hidden too.
  const mayHoldHidden = (/** @type {BlindSpot} */ { kind }) => step?.action === "assert-hidden" && kind !== "canvas";
  const spots = suspects.flatMap((element) => asBlindSpot(element).filter((spot) => mayHoldHidden(spot) || mayShow(element)));
  // A canvas is the least likely, since it holds no elements.
  return spots.find(({ kind }) => kind !== "canvas") ?? spots[0] ?? null;
}

/**
 * @param {string | undefined} action
 * @param {Locator} locator
 */
function suspectsFor(action, locator) {
  const [element] = locate(locator, true);
  if (!element) return allElements();
  if (!isVisible(element)) {
    // Any other that was found hidden is hidden, whatever else the page holds.
    const { by, isUnread } = obstacleTo(element);
    return by && isUnread ? [by] : [];
  }
  const isAboutInside = action === "assert-text" || (action === "assert-hidden" && !showsText(element));
  return isAboutInside ? [element, ...descendantsOf(element)] : [];
}

/** @param {Element} element */
function mayShow(element) {
  // What a closed shadow root holds need not lie in its host's box.
  return closedHosts.has(element) ? isRendered(element) && !hidingEffect(element) : isVisible(element);
}

/**
 * @param {Element} element
 * @returns {BlindSpot[]}
 */
function asBlindSpot(element) {
  if (closedHosts.has(element)) return [{ kind: "closed_shadow_root", name: describe(element) }];
  if (matches(element, "iframe, frame, embed") && !innerTreeOf(element)) return [{ kind: "frame", name: describe(element) }];
  return element.localName === "canvas" && !isOrnament(element) ? [{ kind: "canvas", name: describe(element) }] : [];
}

/**
 * Such as confetti, or stars behind the page.
 * @param {Element} canvas
 */
function isOrnament(canvas) {
  const style = styleOf(canvas);
  const centre = { x: innerWidth / 2, y: innerHeight / 2 };
  const isBehind = encloses(rectOf(canvas), grown(viewportOf(document).box, -1)) && elementAt(centre) !== canvas;
  const isBackdrop = isBehind && collapse(document.body?.innerText ?? "").length > MAX_OVERLAY_LENGTH;
  const isLayer = isLifted(style) && (style.pointerEvents === "none" || Number(style.zIndex) < 0 || isBackdrop);
  return isLayer || matches(canvas, '[aria-hidden="true"], [role=presentation], [role=none]');
}
