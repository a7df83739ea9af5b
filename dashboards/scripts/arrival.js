// A page opens where its reader wants to be.

/**
 * But not past the column that matters most, which the first would then cover.
 *
 * @param {Element} chart
 */
function scrollToNewest(chart) {
  chart.scrollLeft = chart.scrollWidth;
  const [first, focus] = ["th", "[data-focus]"].map((css) => chart.querySelector(css)?.getBoundingClientRect());
  if (first && focus) chart.scrollLeft -= Math.max(0, first.right - focus.left + focus.width);
}

addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll("[data-end]")) {
    box.scrollTop = box.scrollHeight;
    if (box.matches(".scroller")) scrollToNewest(box);
  }

  const call = document.getElementById(location.hash.slice(1))?.querySelector(":scope > details");
  call?.setAttribute("open", "");

  // No server is sent the fragment of an address, but a browser carries it through redirects.
  document.querySelector("form[action='/login']")?.setAttribute("action", `/login${location.hash}`);
});
