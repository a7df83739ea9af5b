// Lists what a page shows and what can be done on it. This runs in an isolated world, where what
// the probe defines is in scope.

/* exported outline */

/**
 * @typedef {"content" | "dialog" | "form" | "clickable" | "box" | "field" | "select"} Kind
 * @typedef {{element: Element, kind: Kind, role: string, name: string, within: number | null}} Found
 */

/** Past this many items, only dialogs and announcements are still listed, up to twice as many. */
const MAX_ITEMS = 1000;
const MAX_OPTIONS = 50;
/** More than a plan can assert, so that a text which was cut is never taken for whole. */
const MAX_TEXT_CHARS = 4000;
const MAX_PAGE_CHARS = 500_000;

const CLICKABLE_ROLES = new Set([
  "button", "checkbox", "combobox", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "option",
  "radio", "slider", "switch", "tab", "treeitem",
]);
const DIALOGS = 'dialog, [role="dialog"], [role="alertdialog"]';
const ANNOUNCEMENTS = 'output, [role="status"], [role="alert"], [aria-live]';
const CONTROLS = "a[href], button, input, select, textarea, summary, [role], [onclick]";
/** How many things that fade in are scrolled to before one outline. */
const MAX_APPROACHES = 20;

/** @param {string[]} roles Those that a locator may have. */
async function outline(roles) {
  await scrollThrough();
  const backdrop = findBackdrop();
  const found = listItems(backdrop);
  const isCovered = coverage(found, backdrop);
  const isNamedOnce = nameCounter();
  return {
    title: tidy(document.title),
    address: tidy(location.pathname + location.search + location.hash),
    text: tidy(shownText(document.body ?? document.documentElement), MAX_PAGE_CHARS),
    complete: found.length < MAX_ITEMS,
    items: found.map(({ element, kind, role, name, within }) => ({
      kind,
      role,
      name: tidy(name),
      text: kind === "content" || kind === "clickable" ? tidy(shownText(element)) : "",
      within,
      selector: selectorOf(element),
      path: pathOf(element),
      namedOnce: roles.includes(role) && isNamedOnce(element, role, name),
      covered: isCovered(element),
      ...(isControl(kind) ? controlState(boxOf(element) ?? element, kind) : {}),
    })),
  };
}

/** Lets the page fade in what it shows only once a person has scrolled to it, and scrolls back. */
async function scrollThrough() {
  const isFaded = (/** @type {Element} */ each) => hidingEffect(each)?.by === each && hasArea(each) && !approachedOnce.has(each);
  const faded = allElements().filter(isFaded).slice(0, MAX_APPROACHES);
  const scrollers = new Set(faded.flatMap(clipsOn).flatMap(({ scroller }) => scroller ?? []));
  const scrollBack = wayBack([...scrollers]);
  const approached = [];
  for (const element of faded) {
    approachedOnce.add(element);
    if (await approach(element)) approached.push(element);
  }
  for (const start = performance.now(); approached.some((element) => isAnimating(element)) && performance.now() - start < PATIENCE_MS; ) {
    await nextFrame();
  }
  scrollBack();
  forgetMeasurements();
}

/** @param {Kind} kind */
function isControl(kind) {
  return kind !== "content" && kind !== "dialog" && kind !== "form";
}

/**
 * In document order. Text that runs on within one block is one item.
 * @param {Element | undefined} backdrop
 */
function listItems(backdrop) {
  /** @type {Found[]} */
  const found = [];

  /**
   * Names are slow to compute, so only an item that finds room gets one.
   * @param {Element} element
   * @param {Kind} kind
   * @param {number | null} within
   * @param {() => string} name
   */
  const add = (element, kind, within, name) => {
    const urgent = kind === "dialog" || isInDialog(within) || closest(element, ANNOUNCEMENTS);
    if (found.length >= (urgent ? 2 * MAX_ITEMS : MAX_ITEMS)) return null;
    return found.push({ element, kind, role: wordFor(element, kind), name: name(), within }) - 1;
  };

  /** @type {(holder: number | null) => boolean} */
  const isInDialog = (holder) =>
    holder !== null && (found[holder].kind === "dialog" || isInDialog(found[holder].within));

  /**
   * @param {Element} block
   * @param {number | null} within
   */
  const visit = (block, within) => {
    /** @type {Text[]} */
    let run = [];
    const endRun = () => {
      const element = holderOf(run.filter((text) => text.data.trim()));
      if (element) add(element, "content", within, () => collapse(run.map((text) => text.data).join("")));
      run = [];
    };

    /** @param {Element} parent */
    const read = (parent) => {
      for (const child of childrenOf(parent)) {
        if (isText(child) && isListed(child, parent)) run.push(child);
        if (!isElement(child) || !isRendered(child) || (hidingEffect(child) && !boxOf(child))) continue;

        const kind = kindOf(child, backdrop);
        if (!kind && isInline(child) && !isA(innerTreeOf(child), Document)) {
          read(child);
          continue;
        }
        endRun();
        if (!kind) {
          visit(child, within);
        } else if (kind === "dialog" || kind === "form") {
          visit(child, add(child, kind, within, () => nameOf(child)) ?? within);
        } else {
          add(child, kind, within, () => labelOf(child, kind));
          // A tree item holds its branch, and a card that is a link may hold a button.
          if (kind === "clickable" && hasInside(child, CONTROLS)) visit(child, within);
        }
      }
    };
    read(block);
    endRun();
  };

  visit(document.documentElement, null);
  return found;
}

/**
 * @param {Element} element
 * @param {Element | undefined} backdrop
 * @returns {Kind | null} Null for an element that matters only for what it holds.
 */
function kindOf(element, backdrop) {
  if (matches(element, 'form, [role="form"]')) return isVisible(element) ? "form" : null;
  if (matches(element, DIALOGS)) return isVisible(element) ? "dialog" : null;
  if (element === backdrop && hasInside(element, CONTROLS) && !hasInside(element, DIALOGS)) {
    return "dialog";
  }

  if (boxOf(element)) return canBeTicked(element) ? "box" : null;
  if (!isVisible(element)) return null;
  if (isA(element, HTMLSelectElement)) return "select";
  const role = roleOf(element) ?? "";
  if (isA(element, HTMLInputElement)) return role === "button" ? "clickable" : "field";
  if (isA(element, HTMLTextAreaElement)) return "field";
  if (isA(element, HTMLElement) && element.isContentEditable) return "field";
  if (CLICKABLE_ROLES.has(role) || looksClickable(element)) return "clickable";
  return (role === "img" || role === "progressbar") && nameOf(element) ? "content" : null;
}

/**
 * A script's listeners cannot be seen, but the cursor that advertises them can.
 * @param {Element} element
 */
function looksClickable(element) {
  const advertised = element.hasAttribute("onclick") || styleOf(element).cursor === "pointer";
  return advertised && !hasInside(element, CONTROLS) && !closest(element, "label") && !inControl(element);
}

/**
 * @param {Element} element
 * @param {string} selector
 */
function hasInside(element, selector) {
  return descendantsOf(element).some((each) => matches(each, selector));
}

/**
 * A page often shows a picture or a label in place of the browser's own box.
 * @param {Element} element A checkbox or a radio button, or its label.
 */
function canBeTicked(element) {
  if (!isA(element, HTMLInputElement)) return isVisible(element);
  const isOverPicture = isStyledInput(element) && !obstacleToBox(element);
  return hasArea(element) && (isVisible(element) || isOverPicture || [...(element.labels ?? [])].some(isVisible));
}

/** @param {Element} element */
function inControl(element) {
  return lineage(element).slice(1).some((each) => CLICKABLE_ROLES.has(roleOf(each) ?? ""));
}

/**
 * The checkbox or radio button that the element is, or whose place it takes as its label.
 * @param {Element} element
 */
function boxOf(element) {
  const input = isA(element, HTMLLabelElement) ? element.control : element;
  if (!isA(input, HTMLInputElement) || !["checkbox", "radio"].includes(input.type)) return null;
  return input === element || !hasArea(input) ? input : null;
}

/**
 * What a model is told that the element is.
 * @param {Element} element
 * @param {Kind} kind
 */
function wordFor(element, kind) {
  if (kind === "dialog" || kind === "form") return kind;
  const role = roleOf(boxOf(element) ?? element);
  if (kind === "content") return role === "img" || role === "progressbar" ? role : contentRole(element);
  if (kind === "field") return role ?? element.getAttribute("type")?.toLowerCase() ?? "textbox";
  return kind === "clickable" && !CLICKABLE_ROLES.has(role ?? "") ? kind : (role ?? kind);
}

/**
 * The accessible name, or else what a person would know the control by.
 * @param {Element} element
 * @param {Kind} kind
 */
function labelOf(element, kind) {
  const name = nameOf(boxOf(element) ?? element);
  if (name || kind === "clickable" || kind === "box") return name || collapse(shownText(element));
  return collapse(element.getAttribute("placeholder") ?? element.getAttribute("name") ?? "");
}

/** @param {Element} element */
function contentRole(element) {
  if (closest(element, ANNOUNCEMENTS)) return "status";
  return closest(element, 'h1, h2, h3, h4, h5, h6, [role="heading"]') ? "heading" : "text";
}

/**
 * @param {Element} element
 * @param {Kind} kind
 */
function controlState(element, kind) {
  /** @param {string} name */
  const aria = (name) => ({ true: true, false: false })[element.getAttribute(`aria-${name}`) ?? ""];
  const details = matches(element, "details > summary") ? lineage(element)[1] : null;
  return {
    disabled: matches(element, ":disabled") || !!closest(element, '[aria-disabled="true"], [inert]'),
    checked: kind === "box" ? matches(element, ":checked") : (aria("checked") ?? aria("pressed")),
    expanded: details ? details.hasAttribute("open") : aria("expanded"),
    selected: aria("selected") ?? false,
    invalid: matches(element, ':user-invalid, [aria-invalid="true"]'),
    ...(kind === "field" || kind === "select" ? contentsOf(element) : {}),
  };
}

/** @param {Element} element */
function contentsOf(element) {
  if (isA(element, HTMLSelectElement)) {
    const options = [...element.options].filter((option) => !matches(option, ":disabled"));
    return {
      value: tidy([...element.selectedOptions].map((option) => option.label).join(", ")),
      options: options.slice(0, MAX_OPTIONS).map(({ label, value }) => ({
        label: tidy(label),
        value: shortened(value, MAX_TEXT_CHARS),
      })),
    };
  }
  if (isA(element, HTMLInputElement) && element.type === "password") {
    return { value: element.value && "(concealed)" };
  }
  return { value: tidy(shownText(element)) };
}

/**
 * The innermost element that holds all of these texts.
 * @param {Text[]} texts
 */
function holderOf(texts) {
  const [first, last] = [texts.at(0), texts.at(-1)].map((text) => text && parentOf(text));
  return first && lineage(first).find((each) => holds(each, last));
}

/**
 * A label's text is left out, since it is its control's name.
 * @param {Text} text
 * @param {Element} parent
 */
function isListed(text, parent) {
  if (!text.data.trim()) return true;
  const label = closest(parent, "label");
  const control = isA(label, HTMLLabelElement) && label.control;
  return !(control && hasArea(control) && nameOf(control).includes(collapse(text.data))) && isLegible(text);
}

/** @param {string} text */
function tidy(text, limit = MAX_TEXT_CHARS) {
  return shortened(collapse(text), limit);
}
