// One test's page, in a browser context of its own, and what the test can do with it.

import axe from "axe-core";

const screenshots = process.env.MUSTER_TEST_SCREENSHOTS;

const DESKTOP = { width: 1280, height: 800, colorScheme: /** @type {const} */ ("light") };
const PHONE = { width: 375, height: 667 };
// Only colours differ between the themes, so the second look at each width checks only those.
const LOOKS = /** @type {const} */ ([
  { ...PHONE, colorScheme: "dark" },
  { ...PHONE, colorScheme: "light", only: ["color-contrast"] },
  { width: 900, height: 800, colorScheme: "light" },
  { width: 900, height: 800, colorScheme: "dark", only: ["color-contrast"] },
  { ...DESKTOP, colorScheme: "dark", only: ["color-contrast"] },
  DESKTOP,
]);

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} baseURL
 */
export async function openPage(browser, baseURL) {
  const permissions = ["clipboard-read", "clipboard-write"];
  // The tests' certificates are their own.
  const settings = { baseURL, permissions, viewport: DESKTOP, ignoreHTTPSErrors: true };
  const context = await browser.newContext({ ...settings, reducedMotion: "reduce" });
  // As long as the harness waits for anything: only a hang takes that.
  context.setDefaultTimeout(300_000);
  const page = await context.newPage();

  /** @type {string[]} */
  const complaints = [];
  let loads = 0;
  page.on("load", () => (loads += 1));
  page.on("pageerror", (error) => complaints.push(`uncaught: ${error.message}`));
  page.on("console", (message) => {
    if (["error", "warning"].includes(message.type())) complaints.push(`console: ${message.text()}`);
  });
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") complaints.push(`${dialog.type()}: ${dialog.message()}`);
    dialog.accept();
  });

  /**
   * All that is wrong with the page in each look, and what the console has said since the last audit.
   *
   * @param {string} name
   */
  async function audit(name) {
    await page.waitForLoadState();
    await page.evaluate(axe.source);
    const problems = [];
    for (const { width, height, colorScheme, ...rules } of LOOKS) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      const look = `${width} px, ${colorScheme}`;
      const excess = await page.evaluate("document.documentElement.scrollWidth - innerWidth");
      if (Number(excess) > 0) problems.push(`${look}: overflows by ${excess} px`);

      const options = { preload: false, resultTypes: ["violations"], runOnly: "only" in rules ? rules.only : undefined };
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
      for (const { id, impact, nodes } of violations) {
        problems.push(`${look}: ${impact} ${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
      }
      if (screenshots) await page.screenshot({ path: `${screenshots}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    }
    return [...problems, ...complaints.splice(0)];
  }

  /** @param {string} selector */
  const first = (selector) => page.locator(selector).first();

  /** @type {Record<string, (first: string, second: string) => unknown>} */
  const commands = {
    audit,
    open: async (address) => (await page.goto(address))?.status(),
    setCookie: (name, value) => context.addCookies([{ name, value, url: baseURL }]),
    usePhone: () => page.setViewportSize(PHONE),
    click: (selector) => first(selector).click(),
    // The pointer stays where it is, over whatever is there now.
    clickAgain: () => page.mouse.down().then(() => page.mouse.up()),
    disconnect: () => context.setOffline(true),
    reconnect: () => context.setOffline(false),
    fill: (selector, text) => first(selector).fill(text),
    choose: (selector, option) => first(selector).selectOption(option),
    press: (key) => page.keyboard.press(key),
    text: async (selector) => {
      // An element can be there before the rest of its page is.
      await first(selector).waitFor({ state: "attached" });
      await page.waitForLoadState();
      return first(selector).innerText();
    },
    evaluate: (expression) => page.evaluate(expression),
    loads: () => page.waitForLoadState().then(() => loads),
    complaints: () => complaints.splice(0),
  };

  return {
    /** @param {string[]} request */
    async answer([command, one, other]) {
      try {
        return { value: (await commands[command](one, other)) ?? null };
      } catch (error) {
        const shown = await page.innerText("body", { timeout: 5000 }).catch(() => "");
        return { error: `${error}\nat ${page.url()}, which says:\n${shown.slice(0, 3000)}` };
      }
    },
    close: () => context.close(),
  };
}
