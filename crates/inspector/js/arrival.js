// Describes the page as it is before the first step.

/* exported arrive */

const MAX_RECEIPT_CONTROLS = 48;
const MAX_CONTROL_CHARS = 120;

async function arrive() {
  await loaded();
  // A person's scrolling would load these, and a locator cannot scroll to what is not yet there.
  for (const frame of allElements()) {
    if (matches(frame, "iframe[loading=lazy]") && isRendered(frame)) frame.setAttribute("loading", "eager");
  }
  const hidden = allElements().filter((element) => element.hasAttribute("hidden")).map(stateOf);
  const controls = allElements().filter((element) => ["button", "link"].includes(roleOf(element) ?? ""));
  return {
    diagnostics: {
      renderedHiddenAttributeCount: hidden.filter((s) => s.visible && !s.hiddenUntilFound).length,
      hiddenUntilFoundCount: hidden.filter((s) => s.hiddenUntilFound).length,
    },
    controls: { count: controls.length, items: controls.slice(0, MAX_RECEIPT_CONTROLS).map(controlEntry) },
  };
}

/** @param {Element} element */
function controlEntry(element) {
  const [name, text] = [nameOf(element), collapse(textIn(element))];
  const source = nameSource(element, name);
  return {
    role: roleOf(element),
    name: shortened(name, MAX_CONTROL_CHARS),
    visible: isVisible(element),
    source,
    text: source !== "content" && text && text !== name ? shortened(text, MAX_CONTROL_CHARS) : undefined,
  };
}

/**
 * @param {Element} element
 * @param {string} name
 */
function nameSource(element, name) {
  if (!name) return "none";
  if (labellersOf(element).length > 0) return "aria-labelledby";
  const gives = (/** @type {string} */ attribute) => collapse(element.getAttribute(attribute) ?? "") === name;
  if (gives("aria-label")) return "aria-label";
  if ((isA(element, HTMLButtonElement) || isA(element, HTMLInputElement)) && element.labels?.length) return "label";
  if (collapse(textIn(element)) === name) return "content";
  return ["value", "alt", "title"].find(gives) ?? "content";
}
