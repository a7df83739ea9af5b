// Keeps a page up to date: fetches it again, and changes only what differs, so that the focus, the
// selection and the scroll position stay.

const OUT_OF_TOUCH = "This page is out of date: Muster does not answer. Trying again…";

let refreshTimer = 0;
let latestRefresh = 0;

/** @param {number} least In milliseconds. */
function scheduleRefresh(least = 0) {
  clearTimeout(refreshTimer);
  const seconds = Number(document.querySelector("main")?.dataset.refresh);
  if (seconds > 0 && !document.hidden) {
    refreshTimer = setTimeout(refresh, Math.max(seconds * 1000, least));
  }
}

async function refresh() {
  clearTimeout(refreshTimer);
  const [turn, start] = [++latestRefresh, performance.now()];
  try {
    const headers = { accept: "text/html" };
    const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(30_000) });
    // The login has ended.
    if (response.redirected) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latestRefresh) return;
    show(page);
    notify("connection", "");
  } catch {
    notify("connection", OUT_OF_TOUCH);
  }
  // A page that is costly to draw must not keep the coordinator busy.
  scheduleRefresh(3 * (performance.now() - start));
}

/** @param {Document} page */
function show(page) {
  const [shown, fresh] = [document, page].map((each) => each.querySelector("main"));
  if (!shown || !fresh) return;
  // Output loses its start as it grows, which would move the lines that someone is reading.
  for (const box of shown.querySelectorAll("[data-end]")) box.toggleAttribute("data-held", isScrolledBack(box));

  patch(shown, fresh);
  document.title = page.title;
  for (const box of shown.querySelectorAll("[data-end]:not([data-held])")) box.scrollTop = box.scrollHeight;
}

/** @param {Element} box */
function isScrolledBack(box) {
  return box.scrollTop + box.clientHeight < box.scrollHeight - 8;
}

/**
 * Makes `shown` equal to `fresh`. An element never turns into one with another id, so a button
 * cannot take on a new meaning while it has the focus.
 *
 * @param {Node} shown
 * @param {Node} fresh
 */
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh) || (shown instanceof Element && shown.hasAttribute("data-held"))) return;
  if (shown instanceof Text && fresh instanceof Text) {
    let kept = 0;
    while (kept < shown.length && shown.data[kept] === fresh.data[kept]) kept += 1;
    shown.replaceData(kept, shown.length - kept, fresh.data.slice(kept));
  }
  if (!(shown instanceof Element && fresh instanceof Element)) return;
  for (const name of shown.getAttributeNames()) {
    if (!["open", "aria-busy"].includes(name) && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }

  const idOf = (/** @type {Node} */ node) => (node instanceof Element ? node.id : "");
  const wanted = new Set([...fresh.childNodes].map(idOf));
  for (const child of [...shown.children]) {
    if (child.id && !wanted.has(child.id)) child.remove();
  }
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    // What has no id gives way to a later child that has the wanted one.
    const kept = idOf(child) && [...shown.children].find(({ id }) => id === idOf(child));
    while (kept && next && next !== kept) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (next?.nodeName === child.nodeName && idOf(next) === idOf(child)) {
      patch(next, child);
      next = next.nextSibling;
    } else {
      shown.insertBefore(child, next);
    }
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}

addEventListener("DOMContentLoaded", () => scheduleRefresh());
addEventListener("scroll", ({ target }) => {
  if (target instanceof Element && target.hasAttribute("data-held") && !isScrolledBack(target)) {
    target.removeAttribute("data-held");
    refresh();
  }
}, { capture: true });
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && document.querySelector("main")?.dataset.refresh) refresh();
});
