// Light or dark, as the system has it unless the person has chosen. This runs before the first paint.
"use strict";

{
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

  /** @param {(storage: Storage) => void} use */
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // With storage turned off, a choice lasts for this page.
    }
  };

  withStorage((storage) => (root.dataset.theme = storage.getItem("theme") ?? ""));

  addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.closest("#theme"))) return;
    const system = systemIsDark.matches ? "dark" : "light";
    const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    const choice = other === system ? "" : other;
    root.dataset.theme = choice;
    withStorage((storage) => storage.setItem("theme", choice));
  });
}
