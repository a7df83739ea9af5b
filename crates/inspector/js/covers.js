// Finds out whether something opaque lies over all of a rectangle, wherever a person scrolls.

/* exported coverOf */

const COVER_SAMPLES = [0.5, 0.03, 0.97];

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
  const { width, height } = sizeOf(rect);
  const veiled = lineage(owner).slice(1).filter((each) => veilOf(each).width > width - 1 && veilOf(each).height > height - 1);
  const boxed = suspects.length + veiled.length > 0 && boxedOf(owner);
  if (!boxed) return undefined;

  const points = pointsIn(rect, COVER_SAMPLES).filter((point) => isReachable(point, clips));
  const cover =
    suspects.find((suspect) => isPlainlyOver(suspect, boxed) && spans(suspect, boxed, points)) ??
    whileAllTakeTheMouse([boxed, ...suspects], veiled, () => foundOver(suspects, veiled, boxed, points, clips));
  return cover && { cause: `is covered by ${veiled.includes(cover) ? "a pseudo-element of " : ""}${describe(cover)}` };
}

/**
 * Only the browser knows the whole order of painting. But asking it is slow, and it tells nothing
 * of what is inert. So this knows the commonest case: a positioned box that is higher, or later.
 * @param {Element} cover
 * @param {Element} boxed
 */
function isPlainlyOver(cover, boxed) {
  const common = lineage(cover).find((each) => holds(each, boxed));
  const [upper, lower] = [cover, boxed].map((element) => lineage(element)).map((all) => all.slice(0, common ? all.indexOf(common) : 0));
  const [top, rival] = [upper.at(-1), lower.at(-1)];
  if (!common || !top || !rival || styleOf(top).position === "static" || keepsDepth(common) || lower.some(isInTopLayer)) return false;
  if (hidingStyle(cover) || upper.some((each) => styleOf(each).clipPath !== "none" || mayWrapChildren(each))) return false;

  const levelOf = (/** @type {Element} */ each) => Number(styleOf(each).zIndex) || 0;
  const lead = Math.min(...upper.map(levelOf)) - Math.max(0, ...lower.map(levelOf));
  const siblings = childrenOf(common);
  return lead > 0 || (lead === 0 && styleOf(top).order === styleOf(rival).order && siblings.indexOf(top) > siblings.indexOf(rival));
}

/**
 * Whether the cover's box surely has all these points of the other's.
 * @param {Element} cover
 * @param {Element} boxed
 * @param {Point[]} points
 */
function spans(cover, boxed, points) {
  const radiusOf = (/** @type {Element} */ each) =>
    Math.max(...valuesOf(styleOf(each).borderRadius.replace("/", "")).map((radius) => pixels(radius, sizeOf(rectOf(each)).width)));
  // A rounded corner takes no more than this share of its radius from each side.
  const box = grown(rectOf(cover), 1 - 0.3 * Math.max(radiusOf(cover) - radiusOf(boxed), 0));
  const isOneUprightBox = rectsOf(cover).length === 1 && Object.values(scaleOf(cover)).every((scale) => scale === 1);
  const has = (/** @type {Point} */ point) => encloses(box, speckAt(point)) && isReachable(point, clipsOn(cover));
  return isOneUprightBox && points.length > 0 && points.every(has);
}

/**
 * @param {Element[]} suspects
 * @param {Element[]} veiled
 * @param {Element} boxed
 * @param {Point[]} points
 * @param {Clip[]} clips
 */
function foundOver(suspects, veiled, boxed, points, clips) {
  let cover;
  for (const point of points) {
    const stack = stackAt(point, boxed, clips);
    const depth = stack.indexOf(boxed);
    if (depth < 0) continue;
    // An element is listed for its pseudo-elements too, and last for its own background.
    cover = stack.slice(0, depth).find((each) => (stack.lastIndexOf(each) < depth ? suspects : veiled).includes(each));
    if (!cover) break;
  }
  return cover;
}

/**
 * The browser lists only what takes the mouse. No script of the page runs in between.
 * @template T
 * @param {Element[]} elements
 * @param {Element[]} veiled
 * @param {() => T} look
 */
function whileAllTakeTheMouse(elements, veiled, look) {
  const styles = [...elements.map(styleOf), ...veiled.flatMap((each) => PSEUDOS.map((pseudo) => getComputedStyle(each, pseudo)))];
  const [tree, view] = [treeOf(elements[0]), elements[0].ownerDocument.defaultView];
  if (!view || styles.every(({ pointerEvents }) => pointerEvents !== "none")) return look();
  const sheet = new view.CSSStyleSheet();
  sheet.replaceSync("*, ::before, ::after { pointer-events: auto !important }");
  tree.adoptedStyleSheets.push(sheet);
  const seen = look();
  tree.adoptedStyleSheets.pop();
  return seen;
}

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
  const [pin, ownersPin] = [pinOf(cover), pinOf(owner)];
  if (pin === ownersPin && moving[0]?.scroller === ownersClip?.scroller) return true;
  if (ownersClip) return false;
  // To what is not pinned too, a pinned bar is as much a passing visitor as a dialog is.
  if (pin) return !!ownersPin && (moving.length === 0 || Math.abs(rectOf(pin).top - parseFloat(styleOf(pin).top)) < 1);
  const swept = moving.reduce((region, { slack }) => grown(region, slack ?? 0), rect);
  return moving.length === 0 || encloses(grown(rectOf(cover), 1), swept);
}
