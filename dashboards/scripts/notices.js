// What an action came to, and whether Muster answers. Each has its own line, so that the trouble
// that made an action fail cannot wipe out the word of that.

/**
 * @param {"action" | "connection"} subject
 * @param {string} text
 */
function notify(subject, text) {
  const notice = document.getElementById(`${subject}-notice`);
  if (notice && notice.textContent !== text) notice.textContent = text;
}

addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.id === "action-notice") notify("action", "");
});
addEventListener("keydown", ({ key }) => key === "Escape" && notify("action", ""));
