import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc reports undefined names, and knows the globals of the browser, Node.js and the other scripts.
  { rules: { "no-undef": "off", eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  {
    // These are concatenated into one script, so a top-level name may be used only by another file.
    files: ["controller/report/web/**"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
