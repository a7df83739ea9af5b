// Prints the third-party notices, with the licences of all that is built into Muster's programs on
// this platform. Crates with the same text share one copy of it.

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** @typedef {{ name: string, version: string, license: string | null, repository: string | null, source: string | null, manifest_path: string }} Crate */

const VENDORED = "crates/inspector/vendor/dom-accessibility-api";

/** @param {string[]} args */
const cargo = (...args) => execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: 1 << 28 });

/**
 * At any depth, since a crate may bundle a C library.
 *
 * @param {string} folder
 */
const licencesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(basename(path)))
    .map((path) => join(folder, path))
    .filter((path) => !path.endsWith(".rs") && statSync(path).isFile())
    .sort()
    .map((path) => readFileSync(path, "utf8").replaceAll("\r", "").trim());

const tree = cargo("tree", "--workspace", "--edges=normal,no-proc-macro", "--prefix=none");
const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
const platform = cargo("--version", "--verbose").match(/^host: (.+)$/m)?.[1];
/** @type {Crate[]} */
const crates = JSON.parse(cargo("metadata", "--format-version=1", `--filter-platform=${platform}`)).packages;

/** @type {Map<string, Set<string>>} */
const users = new Map(licencesIn(VENDORED).map((text) => [text, new Set([basename(VENDORED)])]));
console.log(readFileSync("THIRD-PARTY-NOTICES.md", "utf8"));
console.log("## Crates\n\n| Crate | Licence | Source |\n|---|---|---|");
for (const { name, version, license, repository, source, manifest_path } of crates) {
  if (!source || !linked.has(`${name} v${version}`)) continue;
  const texts = licencesIn(dirname(manifest_path));
  if (!license && texts.length === 0) throw new Error(`${name} names no licence`);
  const remark = texts.length === 0 ? " (the crate has no copy of the text)" : "";
  console.log(`| ${name} ${version} | ${license ?? "See below"}${remark} | ${repository ?? ""} |`);
  for (const text of texts) users.set(text, (users.get(text) ?? new Set()).add(name));
}
for (const [text, names] of users) {
  console.log(`\n## ${[...names].join(", ")}\n\n${text.replace(/^(?=.)/gm, "    ")}`);
}
