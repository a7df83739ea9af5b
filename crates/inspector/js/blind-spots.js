// Finds the parts of a page that a person can see into, and Muster cannot.

/* exported blindSpotFor, closedHosts */

/** @typedef {{kind: "closed_shadow_root" | "frame" | "canvas", name: string}} BlindSpot */

/** @type {WeakSet<Element>} No script can tell these, so the browser is asked, and they are put here. */
const closedHosts = new WeakSet();

/**
 * The one that could explain why this step failed, or with no step, any on the page.
 * @param {Step} [step]
 * @returns {BlindSpot | null}
 */
function blindSpotFor(step) {
  const spots = (step?.locator ? suspectsFor(step.action, step.locator) : allElements()).flatMap(asBlindSpot);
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
  // What was found hidden is hidden, whatever else the page holds.
  if (!isVisible(element)) return [];
  const inside = [element, ...descendantsOf(element)];
  if (action === "assert-text") return inside;
  // A closed shadow root may also clip what is slotted into it.
  const around = lineage(element).filter((each) => closedHosts.has(each));
  return action === "assert-hidden" ? [...around, ...(showsText(element) ? [] : inside)] : [];
}

/**
 * @param {Element} element
 * @returns {BlindSpot[]}
 */
function asBlindSpot(element) {
  if (closedHosts.has(element)) return [{ kind: "closed_shadow_root", name: describe(element) }];
  if (element.matches("iframe, frame, embed") && !innerTreeOf(element)) return [{ kind: "frame", name: describe(element) }];
  return element.localName === "canvas" && !isOrnament(element) ? [{ kind: "canvas", name: describe(element) }] : [];
}

/**
 * Such as confetti, or stars behind the page.
 * @param {Element} canvas
 */
function isOrnament(canvas) {
  const { position, pointerEvents, zIndex } = styleOf(canvas);
  const isLayer = ["fixed", "absolute"].includes(position) && (pointerEvents === "none" || Number(zIndex) < 0);
  return isLayer || canvas.matches('[aria-hidden="true"], [role=presentation], [role=none]');
}
