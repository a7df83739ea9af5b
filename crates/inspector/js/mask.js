// Covers secrets while a screenshot is taken.

/* exported mask, unmask */

/** @type {HTMLElement | undefined} */
let maskLayer;

/** @param {string[]} secrets */
async function mask(secrets) {
  await loaded();
  unmask();
  const squeezed = secrets.map((secret) => secret.replace(/\s/g, "").toLowerCase());
  const layer = maskBox("inset: 0; pointer-events: none");
  const inside = layer.attachShadow({ mode: "closed" });
  for (const { left, top, width, height } of secretRects(squeezed)) {
    const place = `left: ${left - 2}px; top: ${top - 2}px; width: ${width + 4}px; height: ${height + 4}px`;
    inside.append(maskBox(`${place}; background: black`));
  }
  // As a popover it is in the top layer, above even a modal dialog.
  layer.popover = "manual";
  document.documentElement.append(layer);
  layer.showPopover();
  maskLayer = layer;
}

/** Whether the mask was still in place. */
function unmask() {
  const wasShown = maskLayer?.matches(":popover-open") ?? false;
  maskLayer?.remove();
  maskLayer = undefined;
  return wasShown;
}

/** @param {string} style */
function maskBox(style) {
  const box = /** @type {HTMLElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "div"));
  box.style.cssText = `all: initial; display: block; position: fixed; ${style};`.replaceAll(";", " !important;");
  return box;
}

/**
 * @param {string[]} secrets In lower case, and without white space.
 * @returns {Generator<DOMRect>}
 */
function* secretRects(secrets) {
  const squeeze = (/** @type {string} */ text) => text.replace(/\s/g, "").toLowerCase();
  const holdsSecret = (/** @type {string} */ text) => secrets.some((secret) => squeeze(text).includes(secret));
  const isUnframed = (/** @type {Node} */ node) => node.ownerDocument === document;
  for (const element of allElements().filter(isUnframed)) {
    const isField = matches(element, "input, textarea, select");
    const shown = isField ? `${shownText(element)} ${element.getAttribute("placeholder") ?? ""}` : "";
    // A frame is covered whole, since not every one can be looked into.
    if (holdsSecret(shown) || matches(element, "iframe, frame, object, embed")) yield* element.getClientRects();
  }

  // A secret may be spread over several nodes, and each of those is covered whole.
  const nodes = textNodesOf(document.documentElement).filter(isUnframed);
  const texts = nodes.map((node) => squeeze(node.data));
  const whole = texts.join("");
  const secretAt = new Uint8Array(whole.length);
  for (const secret of secrets) {
    for (let at = whole.indexOf(secret); at >= 0; at = whole.indexOf(secret, at + 1)) {
      secretAt.fill(1, at, at + secret.length);
    }
  }
  const range = new Range();
  let start = 0;
  for (const [index, { length }] of texts.entries()) {
    if (secretAt.subarray(start, (start += length)).includes(1)) {
      range.selectNode(nodes[index]);
      yield* range.getClientRects();
    }
  }
}
