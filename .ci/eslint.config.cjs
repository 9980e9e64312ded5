// .ci/run installs the packages outside the checkout, and finds them through NODE_PATH.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
	js.configs.recommended,
	{
		files: ["**/*.js"],
		languageOptions: {globals: globals.browser},
		rules: {
			"eqeqeq": "error",
			"max-len": ["error", {code: 140, tabWidth: 4}],
			"no-eval": "error",
			"no-shadow": "error",
			"prefer-const": "error",
			// Users' text must stay text.
			"no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map(property => ({property}))],
		},
	},
];
