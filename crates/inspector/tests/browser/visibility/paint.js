// Lets a test compare screenshots with and without the card, at each place that a person can scroll
// to. It knows nothing of the inspector's rule: F2 takes the card's paint away or puts it back, and
// F3 scrolls on. The title is "end" at the last place.

const trees = (tree) => [
  tree,
  ...[...tree.querySelectorAll("*")].flatMap((each) => {
    const inner = each.shadowRoot ?? each.contentDocument;
    return inner ? trees(inner) : [];
  }),
];
const card = () => trees(document).map((tree) => tree.getElementById("late")).find(Boolean);

function togglePaint() {
  for (const each of [card(), ...card().querySelectorAll("*")]) {
    const isGone = each.style.getPropertyPriority("visibility");
    each.style.setProperty("visibility", isGone ? "" : "hidden", isGone ? "" : "important");
  }
}

/** Each is an element, one of its offsets, and the values for that, a screenful apart. */
function scrollStops() {
  return trees(document)
    .flatMap((tree) => [...tree.querySelectorAll("*:not(body)")])
    .flatMap((element) => {
      const { documentElement: root, body } = element.ownerDocument;
      const style = getComputedStyle(element === root && getComputedStyle(root).overflow === "visible" ? body : element);
      const axes = [
        ["scrollLeft", style.overflowX, element.scrollWidth, element.clientWidth],
        ["scrollTop", style.overflowY, element.scrollHeight, element.clientHeight],
      ];
      return axes.flatMap(([offset, overflow, whole, shown]) => {
        const scrolls = ["auto", "scroll", ...(element === root ? ["visible"] : [])].includes(overflow);
        if (!scrolls || shown === 0 || whole <= shown) return [];
        const [start, count] = [element[offset], Math.ceil(whole / shown)];
        const tried = Array.from({ length: 2 * count + 1 }, (_, index) => ((element[offset] = (index - count) * shown), element[offset]));
        element[offset] = start;
        return [[element, offset, [...new Set(tried)]]];
      });
    });
}

let places = [];

function scrollOn() {
  if (places.length === 0) {
    places = scrollStops().reduce(
      (all, [element, offset, values]) => all.flatMap((place) => values.map((value) => [...place, [element, offset, value]])),
      [[]],
    );
  }
  for (const [element, offset, value] of places.pop()) element[offset] = value;
  document.title = places.length === 0 ? "end" : "more";
}

addEventListener("load", () => {
  for (const { defaultView } of trees(document)) {
    defaultView?.addEventListener("keydown", (event) => {
      event.preventDefault();
      ({ F2: togglePaint, F3: scrollOn })[event.key]();
    });
  }
});
