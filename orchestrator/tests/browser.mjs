// One Chromium for all the dashboard's tests. It prints the path of a socket, and runs until its
// input ends.
//
// Each connection gets a page. Its first line is the base URL, and each further one is
// `[command, ...arguments]`, which is answered with `{"value": ...}` or `{"error": "..."}`.
//
// Usage: browser.mjs CHROMIUM

import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

import { openPage } from "./page.mjs";

// This replaces Playwright's own list, as Chromium takes only the last.
const DISABLED_FEATURES = [
  // These call home.
  "AimEnabled",
  "AutofillServerCommunication",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PreconnectToSearch",
  "Translate",
  // Playwright counts on these being off.
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "PaintHolding",
  // These start renderers for each window's own controls, which cost more than the page.
  "InitialWebUI",
  "LensOverlay",
  "PreloadTopChromeWebUI",
  "SpareRendererForSitePerProcess",
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxFullPopup",
  "WebUIOmniboxPopup",
  "WebUIReloadButton",
];

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    `--disable-features=${DISABLED_FEATURES}`,
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    // A name that is not loopback's, as a rebinding attack or a colleague would use. No other resolves.
    "--host-resolver-rules=MAP muster.test 127.0.0.1, MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});

/** @param {import("node:net").Socket} socket */
async function serve(socket) {
  let page;
  try {
    for await (const line of createInterface({ input: socket })) {
      if (page) socket.write(`${JSON.stringify(await page.answer(JSON.parse(line)))}\n`);
      else page = await openPage(browser, line);
    }
  } finally {
    socket.destroy();
    await page?.close();
  }
}

const folder = mkdtempSync(`${tmpdir()}/muster-browser-`);
process.on("exit", () => rmSync(folder, { recursive: true }));

// Trouble with one test's page must not end the others'.
const server = createServer((socket) => serve(socket.on("error", () => {})).catch(console.error));
server.listen(`${folder}/socket`, () => console.log(server.address()));

process.stdin.resume().on("end", () => browser.close().finally(() => process.exit()));
