// Scrolls as a person can. `scrollIntoView` would also move boxes that have `overflow: hidden`.

/* exported scrollRangeOf, scrollToward, stackAt */

/** @typedef {{scroller: Element | Window, left: number, top: number}} Scroll */

/** @type {WeakMap<EventTarget, string>} Where each scroller was at its last event. */
const lastScrolledTo = new WeakMap();

// `stackAt` scrolls there and back, which must not close a menu that closes on scrolling.
addEventListener(
  "scroll",
  (event) => {
    const scroller = isA(event.target, Element) ? event.target : window;
    const place = Object.values(scrollOffsetOf(scroller)).join();
    if (event.isTrusted && place === (lastScrolledTo.get(scroller) ?? "0,0")) event.stopImmediatePropagation();
    lastScrolledTo.set(scroller, place);
  },
  { capture: true },
);

/** @param {Element | Window} scroller */
function scrollOffsetOf(scroller) {
  return isA(scroller, Window) ? { left: scroller.scrollX, top: scroller.scrollY } : { left: scroller.scrollLeft, top: scroller.scrollTop };
}

/**
 * @param {Element | Window} scroller
 * @returns {Point}
 */
function scrollRangeOf(scroller) {
  if (!isA(scroller, Window)) return { x: scroller.scrollWidth - scroller.clientWidth, y: scroller.scrollHeight - scroller.clientHeight };
  // With no doctype, there may be no element that stands for the viewport.
  const { scrollingElement, documentElement: root } = scroller.document;
  if (scrollingElement) return scrollRangeOf(scrollingElement);
  return { x: Math.max(root.scrollWidth - scroller.innerWidth, 0), y: Math.max(root.scrollHeight - scroller.innerHeight, 0) };
}

/**
 * Brings as much of the element into view as can be. Gives whether that moved anything.
 * @param {Element} element
 * @param {boolean} [always] Whether to centre it even if it is in view.
 */
function scrollToward(element, always) {
  const scrolls = scrollsFor(rectOf(element), clipsOn(element), always);
  applyScrolls(scrolls);
  forgetMeasurements();
  return scrolls.length > 0;
}

/**
 * What the mouse would find at a point of an element, the topmost first, once that is scrolled to.
 * It scrolls back before the page has drawn a frame.
 * @param {Point} point
 * @param {Element} boxed It must have a box.
 * @param {Clip[]} clips
 */
function stackAt(point, boxed, clips) {
  const [before, scrolls] = [rectOf(boxed), scrollsFor(speckAt(point), clips)];
  const scrollBack = wayBack(scrolls.map(({ scroller }) => scroller));
  applyScrolls(scrolls);
  const now = boxed.getBoundingClientRect();
  const stack = treeOf(boxed).elementsFromPoint(now.left + point.x - before.left, now.top + point.y - before.top);
  scrollBack();
  return stack;
}

/** @param {Scroll[]} scrolls */
function applyScrolls(scrolls) {
  for (const { scroller, left, top } of scrolls) scroller.scrollBy({ left, top, behavior: "instant" });
}

/**
 * Gives what puts each of them back where it is now.
 * @param {(Element | Window)[]} scrollers
 */
function wayBack(scrollers) {
  const starts = scrollers.map((scroller) => ({ scroller, ...scrollOffsetOf(scroller) }));
  return () => starts.forEach(({ scroller, left, top }) => scroller.scrollTo({ left, top, behavior: "instant" }));
}

/**
 * @param {Rect} rect
 * @param {Clip[]} clips
 * @param {boolean} [always]
 * @returns {Scroll[]}
 */
function scrollsFor(rect, clips, always) {
  /** @type {(start: number, end: number, from: number, to: number, back: number, forth: number) => number} */
  const distance = (start, end, from, to, back, forth) => {
    if (back + forth === 0 || (!always && (start >= from) === (end <= to))) return 0;
    const wanted = end - start > to - from ? start - from : (start + end - from - to) / 2;
    return Math.round(Math.min(Math.max(wanted, -back), forth));
  };
  let region = rect;
  return clips.flatMap(({ box, slack, scroller }) => {
    const scrolls = [];
    if (slack && scroller && exceeds(box)) {
      const left = distance(region.left, region.right, box.left, box.right, slack.left, slack.right);
      const top = distance(region.top, region.bottom, box.top, box.bottom, slack.top, slack.bottom);
      region = grown(region, { left, top, right: -left, bottom: -top });
      if (left || top) scrolls.push({ scroller, left, top });
    }
    if (exceeds(intersection(region, box))) region = intersection(region, box);
    return scrolls;
  });
}
