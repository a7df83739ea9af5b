// Prints each way in which JSON files do not fit a JSON Schema of draft 7.
//
// Usage: validate.mjs SCHEMA FILE...

import { readFileSync } from "node:fs";

import { Ajv } from "ajv";

const [schema, ...files] = process.argv.slice(2);
const read = (/** @type {string} */ file) => JSON.parse(readFileSync(file, "utf8"));

const ajv = new Ajv({ strict: false, validateFormats: false });
const validate = ajv.compile(read(schema));
for (const file of files) {
  if (!validate(read(file))) console.log(`${file}: ${ajv.errorsText(validate.errors)}`);
}
