// Turns an element's `clip` and `clip-path` into clips. The rest are for unread-boxes.js.

/* exported shapesOf */

/** @typedef {{bounds: Rect, path?: Path2D}} Shape In the pixels of its element's own box. */

/** Where a region is tried against a shape, as fractions of each side. */
const SHAPE_SAMPLES = Array.from({ length: 15 }, (_, index) => (index + 0.4) / 15);
const EVERYWHERE = { left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity };

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} */
let pathTester;

/** @type {(element: Element) => Clip[]} */
const shapesOf = perGlance((element) => {
  const style = styleOf(element);
  if (style.display === "contents") return [];
  const properties = ["clip-path", ...(isLifted(style) ? ["clip"] : [])];
  return properties.flatMap((property) => clipOfShape(element, property, style.getPropertyValue(property)) ?? []);
});

/**
 * @param {Element} element
 * @param {string} property
 * @param {string} value
 * @returns {Clip | undefined}
 */
function clipOfShape(element, property, value) {
  const [, kind, parameters, edge] = /^([a-z]+)\((.*)\)(?: (padding|content)-box)?/s.exec(value) ?? [];
  if (!kind) return undefined;
  const reference = edge === "padding" || edge === "content" ? boxWithin(element, edge) : rectOf(element);
  const [{ x, y }, { width, height }] = [scaleOf(element), sizeOf(reference)];
  const shape = shapeOf(kind, valuesOf(parameters), width / x, height / y);
  if (!shape || Object.values(shape.bounds).some(Number.isNaN)) return undefined;

  const { bounds, path } = shape;
  const { left, top } = reference;
  const box = { left: left + bounds.left * x, top: top + bounds.top * y, right: left + bounds.right * x, bottom: top + bounds.bottom * y };
  const meets = (/** @type {Rect} */ region) => {
    pathTester ??= new OffscreenCanvas(1, 1).getContext("2d");
    const isInside = (/** @type {Point} */ point) => path && pathTester?.isPointInPath(path, (point.x - left) / x, (point.y - top) / y);
    // A point on an outline counts as inside it, even if the outline encloses nothing.
    return pointsIn(region, SHAPE_SAMPLES).some((point) => isInside(point) && isInside({ x: point.x + 0.03, y: point.y + 0.07 }));
  };
  return { by: element, rule: `${property}: ${shortened(value, 60)}`, box, meets: path && meets };
}

/**
 * @param {string} kind
 * @param {string[]} values
 * @param {number} width
 * @param {number} height
 * @returns {Shape | undefined}
 */
function shapeOf(kind, values, width, height) {
  const before = (/** @type {string} */ word) => (values.includes(word) ? values.slice(0, values.indexOf(word)) : values);
  switch (kind) {
    case "rect": {
      const [top, right, bottom, left] = values.map((value, side) => (value === "auto" ? [0, width, height, 0][side] : parseFloat(value)));
      return { bounds: { left, top, right, bottom } };
    }
    case "inset": {
      const [top, right = top, bottom = top, left = right] = before("round");
      const far = { right: width - pixels(right, width), bottom: height - pixels(bottom, height) };
      return { bounds: { left: pixels(left, width), top: pixels(top, height), ...far } };
    }
    case "circle":
    case "ellipse":
      return ellipseOf(kind, before("at"), values.slice(before("at").length + 1), width, height);
    case "polygon": {
      const lengths = values.filter((value) => value !== "evenodd").map((value, index) => pixels(value, index % 2 ? height : width));
      const [xs, ys] = [0, 1].map((axis) => lengths.filter((_, index) => index % 2 === axis));
      const bounds = { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
      return { bounds, path: new Path2D(`M${lengths.join(" ")}Z`) };
    }
    case "path":
      return { bounds: EVERYWHERE, path: new Path2D(values.at(-1)?.slice(1, -1)) };
    default:
      return undefined;
  }
}

/**
 * @param {string} kind
 * @param {string[]} radii
 * @param {string[]} centre
 * @param {number} width
 * @param {number} height
 * @returns {Shape}
 */
function ellipseOf(kind, radii, [across = "50%", down = "50%"], width, height) {
  const [x, y] = [pixels(across, width), pixels(down, height)];
  /** @type {(radius: string | undefined, sides: number[], whole: number) => number} */
  const length = (radius = "closest-side", sides, whole) =>
    radius.endsWith("-side") ? Math[radius === "closest-side" ? "min" : "max"](...sides.map(Math.abs)) : pixels(radius, whole);
  const [rx, ry = rx] =
    kind === "circle"
      ? [length(radii[0], [x, width - x, y, height - y], Math.hypot(width, height) / Math.SQRT2)]
      : [length(radii[0], [x, width - x], width), length(radii[1], [y, height - y], height)];
  const path = new Path2D();
  path.ellipse(x, y, Math.max(rx, 0), Math.max(ry, 0), 0, 0, 2 * Math.PI);
  return { bounds: { left: x - rx, top: y - ry, right: x + rx, bottom: y + ry }, path };
}
