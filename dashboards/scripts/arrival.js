// A page opens where its reader wants to be.

addEventListener("DOMContentLoaded", () => {
  for (const box of document.querySelectorAll("[data-end]")) {
    box.scrollTop = box.scrollHeight;
    if (box.matches(".scroller")) box.scrollLeft = box.scrollWidth;
  }

  const call = document.getElementById(location.hash.slice(1))?.querySelector(":scope > details");
  call?.setAttribute("open", "");

  // No server is sent the fragment of an address, but a browser carries it through redirects.
  document.querySelector("form[action='/login']")?.setAttribute("action", `/login${location.hash}`);
});
