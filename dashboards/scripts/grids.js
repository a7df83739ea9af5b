// Charts and output open at their ends, and a tile of the matrix lights up the rest of its finding.

addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll("[data-end]")) {
    box.scrollTop = box.scrollHeight;
    if (box.matches(".scroller")) box.scrollLeft = box.scrollWidth;
  }
});

for (const type of ["pointerover", "focusin"]) {
  addEventListener(type, ({ target }) => {
    const tile = target instanceof Element ? target.closest("[data-finding]") : null;
    const finding = tile?.getAttribute("data-finding");
    for (const other of document.querySelectorAll("[data-finding]")) {
      other.classList.toggle("related", other.getAttribute("data-finding") === finding);
    }
  });
}
