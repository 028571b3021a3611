// The demo's model. It understands only the two messages below; all else in the demo is the real Drover.
import { bash, call, report, together, write } from "../test/support/scripted-model.ts";

export const REQUEST =
  "Five things: the total ignores quantities, fix that. Add a 10% discount code, free shipping from $50, " +
  "and a price formatter. And say in the README how to run the tests.";
export const CHANGE_OF_MIND = "Actually, make the discount 15%.";

const OUT_OF_SCRIPT =
  "This is the demo. Its model is scripted and knows only two messages; the sandboxes, git and tests are real. Connect a real model to ask for anything else.";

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
const discount = (percent) =>
  together(
    sourceFile("discount", "cents, code", `code === "SAVE" ? Math.round((cents * ${100 - percent}) / 100) : cents`),
    testFile("discount", "discount", 'discount(1000, "SAVE")', 1000 - percent * 10),
  );

const TASKS = {
  "Count quantities in the total": {
    brief: "total() adds each item once, whatever its quantity. Fix it, with a test.",
    steps: [
      call("read", { path: "src/cart.js" }),
      testFile("cart", "total", "total([{ cents: 250, quantity: 3 }])", 750),
      // Too early on purpose: the repository's check refuses it.
      report("done", "Added a test."),
      call("edit", { path: "src/cart.js", old: "sum + item.cents", new: "sum + item.cents * (item.quantity ?? 1)" }),
      report("done", "The total now multiplies by the quantity, which counts as 1 when it is missing."),
    ],
  },
  "Add a discount code": {
    brief: "Add a discount code that takes 10% off, with a test.",
    steps: [
      discount(10),
      bash("sleep 3600 # a slow command, to show that a change of mind does not wait for it", { timeout: 7200 }),
      ({ text }) => together(call("job", { id: /job_\w+/.exec(text)[0], action: "kill" }), discount(15)),
      report("done", "The code SAVE takes 15% off, rounded to whole cents."),
    ],
  },
  "Add free shipping": {
    brief: "Shipping is free for orders from $50. Add a test.",
    steps: [
      together(
        sourceFile("shipping", "cents", "cents >= 5000 ? 0 : 499"),
        testFile("shipping", "shipping", "shipping(5000)", 0),
      ),
      report("done", "Shipping is free from $50. You named no fee below that, so I chose $4.99."),
    ],
  },
  "Add a price formatter": {
    brief: "Add a function that formats cents as dollars, with a test.",
    steps: [
      together(
        sourceFile("format", "cents", '"$" + (cents / 100).toFixed(2)'),
        testFile("format", "format", "format(1250)", "$12.50"),
      ),
      report("done", "format(1250) gives $12.50."),
    ],
  },
  "Say how to run the tests": {
    brief: "Say in the README how to run the tests.",
    steps: [
      bash("printf '\\nRun the tests with `npm test`.\\n' >> README.md"),
      report("done", "The README now names `npm test`."),
    ],
  },
};

export function rehearse(model) {
  for (const [title, { steps }] of Object.entries(TASKS)) model.script(title, steps);
  model.router = (request) => together(...request.items.flatMap((item) => route(item, request.news)));
}

function route({ id, text }, board) {
  if (id.startsWith("rpt_")) return call("reply", { to: id, text: text.split("\n")[0].replace(/^.*?\): /, "") });
  if (text === REQUEST) {
    return Object.entries(TASKS).map(([title, { brief }]) =>
      call("start_work", { cause: id, title, brief, intent: "execute" }),
    );
  }
  const work = /(wrk_\w+) #\d+ Add a discount code/.exec(board)?.[1];
  if (text === CHANGE_OF_MIND && work) return call("steer_work", { cause: id, work, text: "Take 15% off, not 10%." });
  return call("reply", { to: id, text: OUT_OF_SCRIPT });
}
