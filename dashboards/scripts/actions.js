// Buttons that call the API: `data-post` acts, and `data-copy` copies what it gives.

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
async function callApi(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("Muster does not answer; check that `muster serve` is running");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error?.message ?? `the answer was ${response.status}`);
}

/**
 * If it opens another page, it settles only on a return to this one, so its button stays busy.
 *
 * @param {string} address
 * @param {DOMStringMap} settings
 */
async function act(address, { confirm: question, commit, opensRound }) {
  if (question && !confirm(question)) return;
  const response = await callApi(address, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ commit }),
  });
  if (opensRound === undefined) return refresh();
  location.assign(`/rounds/${(await response.json()).round}`);
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

/** @param {string} address */
async function copy(address) {
  const text = await (await callApi(address)).text();
  try {
    await navigator.clipboard.writeText(text);
    notify("action", "Copied.");
    setTimeout(() => document.getElementById("action-notice")?.textContent === "Copied." && notify("action", ""), 3000);
  } catch {
    // Over plain HTTP a page has no clipboard, so the person copies the text themselves.
    location.assign(URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" })));
  }
}

addEventListener("click", async ({ target }) => {
  const button = target instanceof Element && target.closest("[data-post], [data-copy]");
  if (!(button instanceof HTMLElement) || button.ariaBusy) return;

  button.ariaBusy = "true";
  notify("action", "");
  try {
    const { post, copy: source = "" } = button.dataset;
    await (post ? act(post, button.dataset) : copy(source));
  } catch (error) {
    const cause = error instanceof Error ? error.message : error;
    notify("action", `“${button.textContent}” did not work: ${cause}.`);
  } finally {
    button.ariaBusy = null;
    // A button that did its job may have gone, and the keyboard should not start over.
    if (!button.isConnected) document.getElementById(button.dataset.then ?? "")?.focus({ preventScroll: true });
  }
});
