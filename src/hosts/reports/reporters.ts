// Has the usual test runners write a report beside their output, wherever in a check they are called.
// The programs here run on the project's own Node, which may be old.

/** Each report's ending names its format. */
const NODE_REPORTER = `
module.exports = async function* (events) {
  const report = { passed: [], failed: [], isIncomplete: false };
  const parents = {};
  for await (const { type, data } of events) {
    if (!data || !data.name) continue;
    const names = (parents[data.file] = parents[data.file] || []);
    if (type === "test:start") names[data.nesting] = data.name;
    if ((type !== "test:pass" && type !== "test:fail") || data.skip || data.todo) continue;
    const failure = data.details && data.details.error;
    if (failure && failure.failureType === "subtestsFailed") continue;
    // A whole file fails if it cannot be loaded, or ends early.
    if (failure && ("exitCode" in failure || failure.failureType === "cancelledByParent")) report.isIncomplete = true;
    report[failure ? "failed" : "passed"].push([data.file, ...names.slice(0, data.nesting), data.name].join(" > "));
  }
  require("fs").writeFileSync(__dirname + "/" + process.pid + ".tests", JSON.stringify(report));
};`;

const NODE_PRELOAD = `
const [, runner] = /node_modules\\/(?:.*\\/)?_?(jest|vitest|mocha|react-scripts)(?:\\.[cm]?js)?$/.exec(process.argv[1] || "") || [];
const file = __dirname + "/" + process.pid;
const has = (pattern) => process.argv.some((word) => pattern.test(word));
const add = (...words) => process.argv.splice(has(/^--$/) ? process.argv.indexOf("--") : process.argv.length, 0, ...words);
if (runner === "mocha") watchMocha();
// A runner that a test starts is not the check's.
else if (runner && !process.env.DROVER_IN_RUNNER && !has(/^--(outputFile|json)/)) {
  process.env.DROVER_IN_RUNNER = "1";
  if (runner === "vitest") add(...(has(/^--reporter/) ? [] : ["--reporter=default"]), "--reporter=json", "--outputFile.json=" + file + ".jest");
  else if (runner === "jest" || has(/^test$/)) add("--json", "--outputFile=" + file + ".jest");
}
function watchMocha() {
  const mocha = require(require.resolve("mocha", { paths: [require("fs").realpathSync(process.argv[1])] }));
  const { prototype } = mocha.Runner || mocha.default.Runner;
  const { run } = prototype;
  prototype.run = function (...given) {
    const report = { passed: [], failed: [], isIncomplete: false };
    const nameOf = (test) => [test.file, test.fullTitle()].join(" > ");
    this.on("pass", (test) => report.passed.push(nameOf(test)));
    this.on("fail", (test) => {
      report.failed.push(nameOf(test));
      if (test.type === "hook") report.isIncomplete = true;
    });
    this.on("end", () => require("fs").writeFileSync(file + ".tests", JSON.stringify(report)));
    return run.apply(this, given);
  };
}`;

/** Only where the output is the check's own, since a script that reads it expects text. */
const GO = `#!/usr/bin/env bash
reports=\${0%/bin/go}
[ "$1" = test ] && [ /dev/fd/1 -ef /dev/fd/9 ] && [[ " $* " != *" -json "* ]] || exec "$DROVER_GO" "$@"
shift
exec "$DROVER_GO" test -json "$@" >"$reports/$$.go"
`;

export const REPORTERS = { "reporter.cjs": NODE_REPORTER, "preload.cjs": NODE_PRELOAD, "bin/go": GO };

/** Goes before the check's command. `$DROVER_REPORTS` is the folder that holds the reporters. */
export const ASK_FOR_REPORTS = `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml='$DROVER_REPORTS/pytest.xml'"
export NODE_OPTIONS="$NODE_OPTIONS --require \\"$DROVER_REPORTS/preload.cjs\\""
if [ -e go.mod ] || [ -e go.work ]; then DROVER_GO=$(command -v go) && export DROVER_GO PATH="$DROVER_REPORTS/bin:$PATH" && exec 9>&1; fi`;

export const ASK_NODE_FOR_REPORTS = `NODE_OPTIONS+=" --test-reporter=spec --test-reporter-destination=stdout"
NODE_OPTIONS+=" --test-reporter=\\"$DROVER_REPORTS/reporter.cjs\\" --test-reporter-destination=stdout"`;
