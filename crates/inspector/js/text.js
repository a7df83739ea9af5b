// What a person reads on an element.

/* exported collapse, readsAs, shortened, showsText */

/**
 * A field's value, or else the text that can be seen.
 * @param {Element} element
 * @param {boolean} styled Whether with `text-transform`, or as it was written.
 */
function shownText(element, styled = true) {
  if (isA(element, HTMLInputElement) || isA(element, HTMLTextAreaElement)) return collapse(element.value);
  if (isA(element, HTMLOptionElement)) return collapse(element.label);
  if (isA(element, HTMLSelectElement)) {
    return collapse([...element.selectedOptions].map((option) => option.label).join(" "));
  }
  const pieces = [" "];
  const read = (/** @type {Element} */ parent) => {
    for (const child of childrenOf(parent)) {
      if (isElement(child) && isRendered(child)) {
        const gap = isInline(child) ? [] : [" "];
        pieces.push(...gap);
        read(child);
        pieces.push(...gap);
      } else if (isText(child) && isLegible(child)) {
        pieces.push(styled ? transformed(child.data, styleOf(parent).textTransform, pieces.at(-1)) : child.data);
      } else if (isText(child) && /\s/.test(child.data)) {
        pieces.push(" ");
      }
    }
  };
  read(element);
  return collapse(pieces.join(""));
}

/**
 * @param {string} text
 * @param {string} transform
 * @param {string} before The text may go on with a word that this began.
 */
function transformed(text, transform, before = "") {
  if (transform === "uppercase") return text.toUpperCase();
  if (transform === "lowercase") return text.toLowerCase();
  if (transform !== "capitalize") return text;
  const context = before.slice(-1);
  return (context + text).replace(/(?<![\p{L}\p{N}\p{M}'’])\p{L}/gu, (letter) => letter.toUpperCase()).slice(context.length);
}

/** @param {Element} element */
function isInline(element) {
  return /^(inline|contents|ruby)/.test(styleOf(element).display) && element.localName !== "br";
}

/**
 * Whether that is the element's whole text, as it is shown or as it was written.
 * @param {Element} element
 * @param {string} expected
 */
function readsAs(element, expected) {
  return shownText(element) === expected || shownText(element, false) === expected;
}

/** @param {Element} element */
function showsText(element) {
  return textNodesOf(element).some(isLegible);
}

/** @param {string} text */
function collapse(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * @param {string} text
 * @param {number} limit
 */
function shortened(text, limit) {
  return text.length > limit ? `${text.slice(0, limit - 1)}…` : text;
}
