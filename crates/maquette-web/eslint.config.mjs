import js from "@eslint/js";
import typescript from "typescript-eslint";

// The scripts and the tests are plain Node, which the project's own configuration covers.
export default typescript.config({ ignores: ["dist", "site", "**/*.mjs"] }, js.configs.recommended, typescript.configs.recommended, {
  rules: {
    // Names come from strangers' files, so nothing may be parsed as markup.
    "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
  },
});
