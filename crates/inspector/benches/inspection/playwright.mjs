// The baseline: makes the check once for each line of input, and prints the milliseconds it took.
// Usage: node playwright.mjs CHROMIUM
//
// Playwright has its own default switches, and the quickest settings for the same work: a page
// from a server rather than an intercepted one, and screenshots that leave the caret alone.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const html = readFileSync(new URL("page.html", import.meta.url));
const server = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(html));
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());

const browser = await chromium.launch({
  executablePath: process.argv[2],
  chromiumSandbox: process.geteuid?.() !== 0,
  args: ["--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"],
});

async function timeOneCheck() {
  const start = performance.now();
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
  const page = await context.newPage();
  const screenshot = () => page.screenshot({ caret: "initial" });
  const heading = { name: "Midnight ferry", exact: true };

  await page.goto(`http://127.0.0.1:${port}/`);
  await page.getByRole("heading", { ...heading, includeHidden: true }).waitFor({ state: "hidden" });
  await screenshot();
  await page.getByRole("button", { name: "Show sold out", exact: true }).click();
  await screenshot();
  await page.getByRole("heading", heading).waitFor({ state: "visible" });
  await screenshot();
  const elapsed = performance.now() - start;

  // Muster does not wait for its context to close, so that is timed for neither.
  await context.close();
  return elapsed;
}

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
while (!(await lines.next()).done) console.log(await timeOneCheck());
await browser.close();
server.close();
