// A tile of the matrix lights up the rest of its finding.

for (const type of ["pointerover", "focusin"]) {
  addEventListener(type, ({ target }) => {
    const tile = target instanceof Element ? target.closest("[data-finding]") : null;
    const finding = tile?.getAttribute("data-finding");
    for (const other of document.querySelectorAll("[data-finding]")) {
      other.classList.toggle("related", other.getAttribute("data-finding") === finding);
    }
  });
}
