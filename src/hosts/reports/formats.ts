// The reports of test runners. Pure. Each comes out of a sandbox, so one that makes no sense counts as cut short.

import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { type FinalResults, Parser, type Result } from "tap-parser";
import { z } from "zod";
import { parseOrNothing } from "../../core/text.ts";

const testReport = z.object({
  passed: z.array(z.string()),
  failed: z.array(z.string()),
  /** Some tests could not be loaded or compiled, or the runner did not reach its end. */
  isIncomplete: z.boolean(),
});

/** Each test has the same name in every run, whatever its place in a file or its order. */
export type TestReport = z.output<typeof testReport>;

const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(z.object({ fullName: z.string(), status: z.string() })),
    }),
  ),
});

const goEvent = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().optional(),
});

const FORMATS: Record<string, (text: string) => TestReport> = {
  tests: (text) => testReport.parse(JSON.parse(text)),
  jest: fromJest,
  xml: fromJUnit,
  go: fromGo,
  tap: fromTap,
};

export function readReport(ending: string, text: string): TestReport {
  try {
    return (FORMATS[ending] ?? fromJUnit)(text);
  } catch {
    return { passed: [], failed: [], isIncomplete: true };
  }
}

export function isTap(output: string): boolean {
  return /^(not )?ok\b/m.test(output) && /^(TAP version \d+|1\.\.\d+)$/m.test(output);
}

/** Two tests of one name are told apart by how they ended, so that a second failure of that name is a new one. */
export function joinReports(reports: TestReport[]): TestReport {
  // Without the folder of the checkout, which may differ from run to run.
  const namesOf = (key: "passed" | "failed"): string[] =>
    reports
      .flatMap((report) => report[key])
      .map((name) => name.replace(/(?<=^| > )\/.*?\/(here|(try|tpl)_\w+)\/files\//g, ""));
  const counts = new Map<string, number>();
  const numbered = (name: string): string => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name} (${count})`;
  };
  const passed = namesOf("passed").map(numbered);
  return { passed, failed: namesOf("failed").map(numbered), isIncomplete: reports.some((each) => each.isIncomplete) };
}

function fromJest(text: string): TestReport {
  const report = emptyReport();
  for (const { name, status, assertionResults: tests } of jestReport.parse(JSON.parse(text)).testResults) {
    for (const test of tests)
      if (test.status === "passed" || test.status === "failed") report[test.status].push(`${name} > ${test.fullName}`);
    if (status === "failed" && tests.every((test) => test.status !== "failed")) failWhole(report, name);
  }
  return report;
}

function fromJUnit(text: string): TestReport {
  const report = emptyReport();
  const visit = (element: XmlElement, suites: string[]): void => {
    const children = element.children.filter((child) => child instanceof XmlElement);
    const { name = "", classname } = element.attributes;
    if (element.name !== "testcase") {
      for (const child of children) visit(child, element.name === "testsuite" ? [...suites, name] : suites);
      return;
    }
    if (children.some((child) => child.name === "skipped")) return;
    const test = [...new Set([...suites, classname, name])].filter((part) => part && part !== "pytest").join(" > ");
    const failure = children.find((child) => child.name === "failure" || child.name === "error");
    if (failure?.attributes.message === "collection failure") failWhole(report, test);
    else report[failure ? "failed" : "passed"].push(test);
  };
  visit(parseXml(text).root as XmlElement, []);
  return report;
}

function fromGo(text: string): TestReport {
  const report = emptyReport();
  for (const [name = "", events] of Map.groupBy(goEventsIn(text), ({ Package }) => Package)) {
    const testsThat = (...actions: string[]): string[] =>
      events.flatMap(({ Action, Test }) => (Test && actions.includes(Action) ? `${name} > ${Test}` : []));
    const failed = testsThat("fail");
    report.passed = report.passed.concat(testsThat("pass"));
    report.failed = report.failed.concat(failed);
    // It did not compile, or a panic ended it.
    const hasEndedEarly =
      testsThat("run").length > testsThat("pass", "fail", "skip").length ||
      events.some(({ Output }) => Output?.startsWith("panic: "));
    if (hasEndedEarly) report.isIncomplete = true;
    if (name && failed.length === 0 && events.some(({ Action }) => Action === "fail")) failWhole(report, name);
  }
  return report;
}

/** What `go test` would have printed. */
export function goOutputIn(text: string): string {
  const events = goEventsIn(text);
  const testOf = ({ Package, Test }: (typeof events)[number]): string => `${Package} ${Test}`;
  const quiet = new Set(events.filter(({ Action, Test }) => Test && /^(pass|skip)$/.test(Action)).map(testOf));
  const shown = events.filter((event) => !quiet.has(testOf(event)) && !/^(=== |PASS\n)/.test(event.Output ?? ""));
  return shown.map(({ Output = "" }) => Output).join("");
}

function goEventsIn(text: string): z.output<typeof goEvent>[] {
  return text.split("\n").flatMap((line) => goEvent.safeParse(parseOrNothing(line)).data ?? []);
}

function fromTap(text: string): TestReport {
  const report = emptyReport();
  new Parser()
    .on("result", ({ ok, skip, todo, fullname }: Result) => {
      if (!skip && !todo) report[ok ? "passed" : "failed"].push(fullname);
    })
    .on("complete", ({ bailout, plan, count }: FinalResults) => {
      report.isIncomplete = Boolean(bailout) || plan.end !== count;
    })
    .end(`${text}\n`);
  return report;
}

function emptyReport(): TestReport {
  return { passed: [], failed: [], isIncomplete: false };
}

/** A file or a package fails as a whole, which hides how its tests would go. */
function failWhole(report: TestReport, name: string): void {
  report.failed.push(name);
  report.isIncomplete = true;
}
