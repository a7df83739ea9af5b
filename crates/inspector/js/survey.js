// Looks over a live page for what a plan should have named. This runs in an isolated world, as one
// script with survey-items.js and survey-selectors.js, where what the probe defines is in scope.

/* exported changeSince, lookalikes, pictureOfPage, survey */

/**
 * @typedef {{item: string, control: string, locators: Locator[], since?: Click}} SurveyQuery
 * @typedef {{control: Locator, summary: string}} Click What was clicked, and the survey before it in brief.
 * @typedef {Record<string, boolean>} PagePicture Whether the element at each path is visible.
 */

const CONTROL_ROLES = ["button", "link", "checkbox", "radio", "switch", "tab", "menuitem"];
/** How long a click has to make a difference, and how long an animation then has to end. */
const CHANGE_WAIT_MS = 2000;
const ANIMATION_WAIT_MS = 6000;
/** Longer than any timer that `hasLateTimer` knows of. */
const TIMER_WAIT_MS = 3500;
const SURVEY_PAUSE_MS = 40;
/** On a stalled machine time passes while the page stands still, so a wait needs looks too. */
const MIN_LOOKS = 10;
const MAX_PICTURED = 1500;
const MAX_LOOKALIKES = 4;
const MAX_NAME_LENGTH = 200;

/**
 * Finds the owner's control, and everything that may be the owner's item.
 * @param {SurveyQuery} query After a click, it waits for a change.
 */
async function survey({ item, control, locators, since }) {
  /** @type {Set<Element>} */
  const approached = new Set();
  const look = async () => {
    // The click may have renamed the control.
    const clicked = since && onlyMatch(since.control);
    const controls = clicked ? [clicked] : controlsCalled(control);
    const places = placesOf(item, controls).map((place) => ({ ...place, levels: levelsOf(place.anchor, controls) }));
    // The surest comes last, and so stays in view.
    for (const { anchor } of places.toReversed()) {
      const missing = missingTextOf(anchor);
      const awaited = (missing && parentOf(missing)) ?? anchor;
      if (!approached.has(awaited) && (await approach(awaited))) approached.add(awaited);
    }
    const elements = places.flatMap(({ levels }) => levels.map(({ element }) => element));
    return { controls, places, elements, summary: elements.map(isVisible).join() };
  };
  // What the page is about to do by itself must not pass for the work of the click.
  const { controls, places, summary } = await (since
    ? afterChange(look, (seen) => seen.summary !== since.summary && !seen.places.some(({ anchor }) => missingTextOf(anchor)))
    : afterChange(look, () => !hasLateTimer(), TIMER_WAIT_MS));

  const located = locators.map((locator) => ({ locator, element: onlyMatch(locator) }));
  /** @param {(element: Element) => boolean} test */
  const locatorsOf = (test) => located.filter(({ element }) => element && test(element)).map(({ locator }) => locator);

  const chosen = closestTo(places[0]?.anchor, controls) ?? (since ? null : mostLike(control));
  return {
    summary,
    path: new URL(performance.getEntriesByType("navigation")[0].name).pathname.replace(/index\.html$/, ""),
    places: places.map(({ anchor, evidence, levels }) => ({
      evidence,
      blank: whyBlank(anchor),
      levels: levels.map(({ element, card }) => ({
        card,
        visible: isVisible(element),
        selectors: lastingSelectors(element),
        counted: lastingSelectors(element, true)[0],
        aliases: locatorsOf((other) => holds(element, other) || holds(other, element)),
      })),
    })),
    control: chosen && {
      ...portray(chosen),
      called: controls.includes(chosen),
      aliases: locatorsOf((other) => holds(chosen, other) || other.closest("label")?.control === chosen),
    },
  };
}

/** @param {Element} element */
function whyBlank(element) {
  const text = missingTextOf(element);
  const obstacle = text && obstacleToText(text);
  return obstacle && whyHidden(element, obstacle);
}

/**
 * The elements that a failed locator may have been meant for.
 * @param {Locator} locator
 */
function lookalikes(locator) {
  if ("selector" in locator) {
    // `[class="card sold"]` needs the whole attribute, which is seldom what its writer means.
    const byClass = locator.selector.replace(/\[class[*^$~]?="([\w .-]+)"\]/g, (_, names) =>
      names.replace(/^\.?|[ .]+/g, "."),
    );
    const found = [locator.selector, byClass, withoutState(byClass)]
      .filter(isValidSelector)
      .map(select)
      .find((elements) => elements.length > 0);
    return (found ?? []).slice(0, MAX_LOOKALIKES).map(portray);
  }
  const named = withRole(locator.role).filter((element) => sameButForCase(nameOf(element), locator.name));
  return named.slice(0, MAX_LOOKALIKES).map(portray);
}

/** @returns {PagePicture} */
function pictureOfPage() {
  return Object.fromEntries(picturedElements().map((element) => [pathTo(element, null), isVisible(element)]));
}

/**
 * The element with the most text of those that have appeared or disappeared, the control aside.
 * @param {PagePicture} before
 * @param {Locator} control
 */
async function changeSince(before, control) {
  const look = () => {
    const clicked = onlyMatch(control);
    const changed = (/** @type {Element} */ element) => before[pathTo(element, null)] === !isVisible(element);
    return { elements: picturedElements().filter((element) => !holds(element, clicked) && changed(element)) };
  };
  const { elements } = await afterChange(look, (seen) => seen.elements.length > 0);
  const size = (/** @type {Element} */ element) => textIn(element).length;
  const [largest] = elements.sort((a, b) => size(b) - size(a));
  return largest ? portray(largest) : null;
}

function picturedElements() {
  return bodyElements().filter((element) => !matches(element, "button, button *, svg *, script, style")).slice(0, MAX_PICTURED);
}

/**
 * Looks until something has changed and its animations are over, or there has been time enough.
 * @template {{elements: Element[]}} T
 * @param {() => T | Promise<T>} look
 * @param {(seen: T) => boolean} hasChanged
 */
async function afterChange(look, hasChanged, patience = CHANGE_WAIT_MS) {
  const start = performance.now();
  for (let looks = 1; ; looks += 1) {
    const seen = await look();
    const moving = seen.elements.some((element) => isAnimating(element, !!missingTextOf(element)));
    const waited = performance.now() - start;
    if (hasChanged(seen) && !moving) return seen;
    if (waited > ANIMATION_WAIT_MS || (!moving && looks >= MIN_LOOKS && waited > patience)) return seen;
    await new Promise((resolve) => setTimeout(resolve, SURVEY_PAUSE_MS));
  }
}

/**
 * The controls of this name, whatever its case: the visible first, and then the exact.
 * @param {string} name
 */
function controlsCalled(name) {
  // A style may add an arrow or a plus sign to its name.
  const isAdorned = (/** @type {Element} */ element) =>
    sameButForCase(textIn(element), name) && letters(captionOf(element)) === letters(name) && !element.hasAttribute("aria-label");
  const called = clickables().filter((element) => sameButForCase(captionOf(element), name) || isAdorned(element));
  const merit = (/** @type {Element} */ element) =>
    Number(isVisible(element)) * 4 + Number(captionOf(element) === collapse(name)) * 2 + Number(hasControlRole(element));
  const best = Math.max(...called.map(merit));
  return called.filter((element) => merit(element) === best);
}

function clickables() {
  const byHand = (/** @type {Element} */ element) =>
    matches(element, "summary, [onclick], [tabindex]") ||
    (isA(element, HTMLLabelElement) && element.control?.matches("[type=checkbox], [type=radio]")) ||
    (element.childElementCount === 0 && styleOf(element).cursor === "pointer");
  const elements = bodyElements();
  const controls = elements.filter(hasControlRole);
  const others = elements.filter((element) => byHand(element) && !controls.some((each) => holds(each, element)));
  return [...controls, ...others];
}

/** @param {Element} element */
function hasControlRole(element) {
  return CONTROL_ROLES.includes(roleOf(element) ?? "");
}

/** @param {Element} element */
function captionOf(element) {
  return nameOf(element) || collapse(textIn(element));
}

/**
 * Each card may have a "Details" button of its own.
 * @param {Element | undefined} anchor
 * @param {Element[]} controls
 * @returns {Element | undefined}
 */
function closestTo(anchor, controls) {
  const around = anchor ? lineage(anchor) : [];
  return around.flatMap((each) => controls.filter((control) => holds(each, control)))[0] ?? controls[0];
}

/**
 * The control whose name or text shares most with this name.
 * @param {string} name
 */
function mostLike(name) {
  const wanted = new Set(wordsOf(name));
  /** @param {string} text */
  const overlap = (text) => {
    const words = new Set(wordsOf(text));
    return [...words].filter((word) => wanted.has(word)).length / (words.size + wanted.size || 1);
  };
  const scored = clickables().map((element) => {
    const likeness = Math.max(overlap(captionOf(element)), overlap(textIn(element)));
    const usable = isVisible(element) && !matches(element, ":disabled");
    return { element, score: likeness + (usable ? 0.2 : 0) + (matches(element, "button") ? 0.01 : 0) };
  });
  return scored.sort((a, b) => b.score - a.score)[0]?.element ?? null;
}

/** @param {Element} element */
function portray(element) {
  const role = roleOf(element);
  const name = shortened(captionOf(element), MAX_NAME_LENGTH);
  const byName = role && nameOf(element) === name && onlyMatch({ role, name }) === element;
  return {
    name,
    role: byName ? role : null,
    visible: isVisible(element),
    selectors: lastingSelectors(element),
  };
}

/** @param {Locator} locator */
function onlyMatch(locator) {
  if ("selector" in locator && !isValidSelector(locator.selector)) return null;
  const [exposed, all] = [locate(locator, false), locate(locator, true)];
  return [exposed, all].find((elements) => elements.length === 1)?.[0] ?? null;
}

/**
 * @param {string} one
 * @param {string} other
 */
function sameButForCase(one, other) {
  const plain = (/** @type {string} */ text) => collapse(text).toLowerCase().replaceAll("’", "'");
  return plain(one) === plain(other);
}
