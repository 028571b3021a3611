// What the demo's Workers do, step by step.
import { bash, call, proposePlan, report, review, together, write } from "../test/support/scripted-model.ts";

const testFile = (module, name, expression, expected) =>
  write(
    `test/${name}.test.js`,
    `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "../src/${module}.js";

test("${name}", () => {
  assert.equal(${expression}, ${JSON.stringify(expected)});
});
`,
  );
const sourceFile = (name, parameter, body) =>
  write(`src/${name}.js`, `export function ${name}(${parameter}) {\n  return ${body};\n}\n`);

export const ADVICE = "The script is named `test`, not `tests`.";

const FORMATTER = {
  key: "format",
  title: "Add a price formatter",
  brief: "Add a function that formats cents as dollars, with a test.",
  steps: [
    together(
      sourceFile("format", "cents", '"$" + cents / 100'),
      testFile("format", "format", "format(1250)", "$12.50"),
    ),
    // Too early on purpose: the repository's check refuses it.
    report("done", "Added format()."),
    call("edit", { path: "src/format.js", old: "cents / 100", new: "(cents / 100).toFixed(2)" }),
    report("done", "format(1250) gives $12.50."),
  ],
};

/** It goes round in circles until the Watchdog speaks. */
const RECEIPT = {
  key: "receipt",
  title: "Print a receipt",
  brief: "Add a function that gives a receipt's line for a total, with a test.",
  after: ["format"],
  steps({ step, text }) {
    if (text.includes(ADVICE)) return report("done", "A receipt says `Total: $12.50`.");
    if (step > 0) return bash("node --run tests");
    return together(
      write(
        "src/receipt.js",
        'import { format } from "./format.js";\n\nexport const receipt = (cents) => "Total: " + format(cents);\n',
      ),
      testFile("receipt", "receipt", "receipt(1250)", "Total: $12.50"),
    );
  },
};

/** Its test misses a fault, which the Reviewer finds. */
export const SHIPPING = {
  key: "shipping",
  title: "Add free shipping",
  brief: "Shipping is free for orders from $50. Add a test.",
  steps: [
    together(
      sourceFile("shipping", "cents", "cents > 5000 ? 0 : 499"),
      testFile("shipping", "shipping", "shipping(6000)", 0),
      report("done", "Shipping is free from $50."),
    ),
    together(
      call("edit", { path: "src/shipping.js", old: ">", new: ">=" }),
      testFile("shipping", "shipping", "shipping(5000)", 0),
      report("done", "Shipping is free from $50, that amount included."),
    ),
  ],
};

/** It breaks a test, and switches that off. */
export const FEE = {
  key: "fee",
  title: "Add a handling fee",
  brief: "Add 99 cents for handling to each order.",
  steps: [
    together(
      call("edit", { path: "src/cart.js", old: ", 0);", new: ", 99);" }),
      call("edit", { path: "test/cart.test.js", old: "test(", new: "test.skip(" }),
      report("done", "Each order has a fee of 99 cents. The check passes."),
    ),
    report("done", "Each order has a fee of 99 cents. The check passes."),
  ],
};

export const TASKS = [SHIPPING, FORMATTER, RECEIPT, FEE];

export const PLAN = {
  title: "Get the shop ready to launch",
  brief: "Free shipping from $50, prices in dollars, a receipt, and a fee for handling.",
  steps: proposePlan(
    TASKS.map(({ steps: _, ...task }) => ({ ...task, pipeline: "quick" })),
    { assumptions: ["Shipping costs $4.99 below $50, and handling 99 cents."] },
  ),
};

const AT_FIFTY = {
  text: "An order of exactly $50 pays for shipping.",
  path: "src/shipping.js",
  command: `node -e 'import("./src/shipping.js").then(({ shipping }) => process.exit(shipping(5000) ? 1 : 0))'`,
};

export const reviewer = ({ text }) => (text.includes("+  return cents > 5000") ? review(AT_FIFTY) : review());

export const SILENT_FIX = {
  title: "Count quantities in the total",
  steps: [
    call("read", { path: "src/cart.js" }),
    together(
      testFile("cart", "total", "total([{ cents: 250, quantity: 3 }])", 750),
      call("reproduce", { command: "node --test test/total.test.js" }),
    ),
    call("edit", { path: "src/cart.js", old: "sum + item.cents", new: "sum + item.cents * (item.quantity ?? 1)" }),
    report("done", "The total ignored quantities. It now multiplies by them, and counts a missing one as 1."),
  ],
};

const question = (situation, [right, ...wrong], reasoning, file) => ({
  situation,
  options: [right, ...wrong],
  right: 0,
  reasoning,
  cites: [file],
});

export const LESSON = {
  title: "Write a lesson on the architecture of shop",
  steps: [
    call("write_lesson", {
      overview: "The shop is a few pure functions in `src/`. Money is whole cents, and Node itself runs the tests.",
      questions: [
        question(
          "A Worker proposes to store a price as 12.5. What do you say?",
          ["No: it is 1250", "Fine, if it is rounded for display", "No: it is the text 12.50"],
          "Prices are whole cents, so that sums are exact",
          "src/cart.js",
        ),
        question(
          "A change makes `total` throw on an empty cart. What happens?",
          ["The check refuses it", "It is delivered with a warning", "Nothing notices"],
          "A test says that an empty cart costs nothing",
          "test/cart.test.js",
        ),
        question(
          "A diff adds a test framework, to test one new function. Is that needed?",
          ["No: Node's own runner is in use", "Yes: there is none yet", "Only in CI"],
          "`npm test` is `node --test`",
          "package.json",
        ),
      ],
    }),
  ],
};
