// Judges and prepares the steps that put something into a field.

/* exported beginTyping, checkTyping, focusTarget, judgeFill, judgeSelect, pickOption, pickValue */

const TYPED_INPUTS = ["email", "number", "password", "search", "tel", "text", "url"];

/**
 * Inputs whose value comes from a picker, with what each takes.
 * @type {Record<string, string | undefined>}
 */
const PICKED_INPUTS = {
  color: "a value like #ff8800",
  date: "a value like 2030-12-31",
  "datetime-local": "a value like 2030-12-31T18:30",
  month: "a value like 2030-12",
  range: "a number on its scale",
  time: "a value like 18:30",
  week: "a value like 2030-W52",
};

/** What the field held when typing began, and whether any of it arrived. */
let typing = { before: "", arrived: false };

/**
 * Only a field that is typed into gets a point: a click on a picker would open or move it.
 * @param {Element} element
 * @param {string} value
 * @returns {Outcome}
 */
function judgeFill(element, value) {
  const reason = whyUnfillable(element, value);
  if (reason) return { problem: problem("fill_failed", reason) };
  const outcome = aim(element, "fill_failed");
  return isA(element, HTMLInputElement) && PICKED_INPUTS[element.type] ? { problem: outcome.problem } : outcome;
}

/**
 * @param {Element} element
 * @param {string} value It may be a password, and is never quoted.
 */
function whyUnfillable(element, value) {
  if (isA(element, HTMLElement) && element.isContentEditable) return null;
  if (isA(element, HTMLSelectElement)) return "it is a select, which needs select-option";
  if (!(isA(element, HTMLInputElement) || isA(element, HTMLTextAreaElement))) {
    return `${describe(element)} is not editable`;
  }
  if (element.readOnly) return "it is read-only";

  if (isA(element, HTMLInputElement)) {
    const { type } = element;
    const form = type === "number" ? "a number" : PICKED_INPUTS[type];
    if (form) return keeps(element, value) ? null : `a ${type} input takes ${form}`;
    if (!TYPED_INPUTS.includes(type)) return `a ${type} input is not editable`;
    if (value.includes("\n")) return "it takes only one line";
  }
  const { maxLength } = element;
  return maxLength >= 0 && value.length > maxLength ? `it takes at most ${maxLength} characters` : null;
}

/**
 * Whether such an input would hold the value, rather than drop or adjust it.
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function keeps(input, value) {
  const trial = /** @type {HTMLInputElement} */ (input.cloneNode());
  trial.value = value;
  // This one drops seconds of zero, so its spelling may change.
  if (input.type === "datetime-local") return (trial.value === "") === (value === "");
  return trial.value.toLowerCase() === value.toLowerCase();
}

/** Selects all of the clicked field, so that typing replaces it. */
function beginTyping() {
  const field = currentTarget;
  if (!(isA(field, HTMLElement) && field.isConnected)) return problem("fill_failed", "it went away when clicked");
  field.focus();
  if (isA(field, HTMLInputElement) || isA(field, HTMLTextAreaElement)) field.select();
  else field.ownerDocument.getSelection()?.selectAllChildren(field);
  // Within an editable region, it is the region that has the focus.
  const focused = treeOf(field).activeElement;
  if (focused !== field && !(isA(focused, HTMLElement) && focused.isContentEditable && focused.contains(field))) {
    return problem("fill_failed", "it does not keep the focus");
  }

  typing = { before: shownText(field), arrived: false };
  field.ownerDocument.defaultView?.addEventListener("input", () => (typing.arrived = true), { capture: true, once: true });
  return null;
}

/**
 * A page may reformat or use up what was typed, so only a field that ignored it all has failed.
 * @param {string} value
 */
function checkTyping(value) {
  if (!currentTarget || typing.arrived) return null;
  const text = shownText(currentTarget);
  return text === typing.before && text !== collapse(value) ? problem("fill_failed", "it ignores typing") : null;
}

/** @param {string} value */
function pickValue(value) {
  const input = currentTarget;
  if (!(isA(input, HTMLInputElement) && input.isConnected)) return problem("fill_failed", "it went away");
  input.focus();
  // A framework's own setter is in the page's world, so it sees this as a person's change.
  input.value = value;
  return announceChange(input);
}

/**
 * @param {Element} element
 * @param {string} value
 */
function judgeSelect(element, value) {
  if (!isA(element, HTMLSelectElement)) return problem("select_failed", `${describe(element)} is not a select`);
  const unreachable = aim(element, "select_failed").problem;
  if (unreachable) return unreachable;

  const option = optionFor(element, value);
  if (option) return matches(option, ":disabled") ? problem("select_failed", "that option is disabled") : undefined;
  const labels = listedOptions(element).map(({ label }) => collapse(label));
  return problem("select_failed", labels.length > 0 ? `it has no such option, only ${someOf(labels)}` : "it has no options");
}

/**
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
function optionFor(select, value) {
  const options = listedOptions(select);
  return options.find((option) => option.value === value) ?? options.find(({ label }) => collapse(label) === collapse(value));
}

/** @param {HTMLSelectElement} select */
function listedOptions(select) {
  return [...select.options].filter((option) => !option.hidden && styleOf(option).display !== "none");
}

/**
 * The list of options is a window of the browser's, which input sent to the page does not reach.
 * @param {string} value
 */
function pickOption(value) {
  const select = currentTarget;
  const option = isA(select, HTMLSelectElement) && select.isConnected && optionFor(select, value);
  if (!option) return problem("select_failed", "it went away");
  select.focus();
  select.selectedIndex = option.index;
  return announceChange(select);
}

/** @param {Element} field */
function announceChange(field) {
  field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  return null;
}

function focusTarget() {
  const element = currentTarget;
  if (isA(element, HTMLElement) || isA(element, SVGElement)) element.focus();
  // A dialog takes the keys of whatever has the focus inside it.
  return element && holds(element, treeOf(element).activeElement) ? null : problem("press_failed", "it cannot take the focus");
}
