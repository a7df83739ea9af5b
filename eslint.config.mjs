import js from "@eslint/js";

export default [
  { ignores: ["target/", "**/vendor/"] },
  js.configs.recommended,
  {
    // tsc checks names, against the real types of the browser's globals, or of Node's.
    rules: { "no-undef": "off", eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["crates/inspector/js/*.js", "dashboards/scripts/*.js"], languageOptions: { sourceType: "script" } },
];
