const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["clients/web/**"], languageOptions: { globals: globals.node } },
  { files: ["clients/web/**", "tests/e2e/web/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["clients/web/**"],
    rules: {
      // Users' text must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
    },
  },
];
