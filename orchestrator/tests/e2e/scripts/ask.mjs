// An agent that keeps no log. It asks its model once, and fails in words of its own.

import { readFileSync } from "node:fs";

const system = readFileSync(`${process.env.MUSTER_TREE}/system.md`, "utf8");
const messages = [
  { role: "system", content: system.replace("NOW", String(process.hrtime.bigint())) },
  { role: "user", content: process.argv[2] },
];
const response = await fetch(`${process.env.MUSTER_MODEL_URL}/chat/completions`, {
  method: "POST",
  headers: { "content-type": "application/json", authorization: "Bearer hunter2-of-the-agent" },
  body: JSON.stringify({ model: "any", stream: true, messages }),
});
const body = await response.text();
console.log(response.ok ? body : "Oops.");
process.exitCode = response.ok ? 0 : 1;
