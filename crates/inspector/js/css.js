// Reads selectors and computed values.

/* exported PSEUDOS, alphaOf, isLifted, pixels, splitCss, valuesOf */

const PSEUDOS = ["::before", "::after"];
const CSS_TOKEN = /\\[0-9a-f]{1,6}\s?|\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|./gis;

/**
 * As `split`, but never within brackets, strings or escapes.
 * @param {string} css
 * @param {RegExp} separator All of it must be captured, and so it is among the pieces.
 */
function splitCss(css, separator) {
  let depth = 0;
  const masked = css.replace(CSS_TOKEN, (token) => {
    depth += Number(token === "(" || token === "[") - Number(token === ")" || token === "]");
    return depth === 0 && token.length === 1 ? token : "_".repeat(token.length);
  });
  let start = 0;
  return masked.split(separator).map(({ length }) => css.slice(start, (start += length)));
}

/**
 * The parts of a list, whether spaces or commas part them.
 * @param {string} css
 */
function valuesOf(css) {
  return splitCss(css.trim(), /([\s,]+)/).filter((piece, index) => piece && index % 2 === 0);
}

/**
 * @param {string} length It may be a percentage or a calculation. A keyword gives NaN.
 * @param {number} whole
 */
function pixels(length, whole) {
  const absolute = length.replace(/([\d.]+(?:e[+-]?\d+)?)%/g, (_, percent) => `${(percent * whole) / 100}px`);
  try {
    return CSSNumericValue.parse(absolute).to("px").value;
  } catch {
    return NaN;
  }
}

/** @param {{position: string}} style */
function isLifted({ position }) {
  return position === "absolute" || position === "fixed";
}

/** @param {string} colour As it is computed. */
function alphaOf(colour) {
  return Number(/(?:^rgba\(.*,|\/) ([\d.e-]+)\)$/.exec(colour)?.[1] ?? 1);
}
