// Scrolls as a person can. `scrollIntoView` would also move boxes that have `overflow: hidden`.

/* exported scrollToward, whileScrolledTo */

/** @typedef {{scroller: Element, left: number, top: number}} Scroll */

/**
 * Brings as much of the element into view as can be. Gives whether that moved anything.
 * @param {Element} element
 * @param {boolean} [always] Whether to centre it even if it is in view.
 */
function scrollToward(element, always) {
  const scrolls = scrollsFor(rectOf(element), clipsOn(element), always);
  for (const { scroller, left, top } of scrolls) scroller.scrollBy({ left, top, behavior: "instant" });
  forgetMeasurements();
  return scrolls.length > 0;
}

/**
 * Scrolls back before the page has drawn a frame, or any of its scripts has run.
 * @template T
 * @param {Point} point
 * @param {Clip[]} clips
 * @param {() => T} look It must not use `perGlance`, which remembers the page as it was.
 */
function whileScrolledTo({ x, y }, clips, look) {
  const starts = scrollsFor({ left: x - 1, top: y - 1, right: x + 1, bottom: y + 1 }, clips).map(({ scroller, left, top }) => {
    const start = { scroller, left: scroller.scrollLeft, top: scroller.scrollTop };
    scroller.scrollBy({ left, top, behavior: "instant" });
    return start;
  });
  const seen = look();
  for (const { scroller, left, top } of starts) scroller.scrollTo({ left, top, behavior: "instant" });
  return seen;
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
