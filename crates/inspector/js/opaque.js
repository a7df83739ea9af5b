// Finds the boxes that hide whatever is painted beneath them.

/* exported opaqueBoxesOf, veilOf */

/** These float over the page for a while, and what lies beneath them has not gone. */
const FLOATING = "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]";
/** Each text is held against each of these boxes. */
const MAX_OPAQUE_BOXES = 2000;

/** @type {(framed: Document) => {element: Element, box: Rect, fillsViewport: boolean}[]} */
const opaqueBoxesOf = perGlance((framed) => {
  const opaque = allElements().filter((element) => element.ownerDocument === framed && isOpaque(styleOf(element)) && isSolid(element));
  const isInFlow = (/** @type {Element} */ element) => Number(!isLifted(styleOf(element)));
  const likeliest = opaque.sort((a, b) => isInFlow(a) - isInFlow(b)).slice(0, MAX_OPAQUE_BOXES);
  return likeliest.map((element) => {
    const box = rectOf(element);
    return { element, box, fillsViewport: styleOf(element).position === "fixed" && encloses(box, viewportOf(framed).box) };
  });
});

/** @type {(element: Element) => {width: number, height: number}} The size of its lifted pseudo-elements together, if all are opaque. */
const veilOf = perGlance((element) => {
  const pseudos = PSEUDOS.map((pseudo) => getComputedStyle(element, pseudo));
  const lifted = pseudos.filter((style) => style.content !== "none" && isLifted(style));
  const veils = lifted.every((style) => isOpaque(style) && !letsLightThrough(style)) && isSolid(element) ? lifted : [];
  const total = (/** @type {"width" | "height"} */ side) => veils.reduce((sum, style) => sum + parseFloat(style[side]), 0);
  return { width: total("width"), height: total("height") };
});

/** @param {CSSStyleDeclaration} style */
function isOpaque({ backgroundColor, backgroundImage, backgroundSize, backgroundClip }) {
  const isSolidGradient = /^[a-z-]+-gradient\((?!.*(rgba|\/))/.test(backgroundImage) && backgroundSize === "auto";
  return (alphaOf(backgroundColor) === 1 || isSolidGradient) && backgroundClip === "border-box";
}

/** @param {CSSStyleDeclaration} style */
function letsLightThrough({ opacity, filter, maskImage, mixBlendMode }) {
  return opacity !== "1" || filter !== "none" || maskImage !== "none" || mixBlendMode !== "normal";
}

/** @type {(element: Element) => boolean} Whether what it paints opaque hides what is beneath. */
const isSolid = perGlance((element) => {
  const parent = parentOf(element);
  return !matches(element, FLOATING) && !letsLightThrough(styleOf(element)) && (!parent || isSolid(parent));
});
