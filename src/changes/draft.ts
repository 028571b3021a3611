// What a pull request says. Pure. It never holds the brief, which was written for whoever asked.

import { mayRead } from "../core/authority.ts";
import type { Part } from "../core/change-wording.ts";
import { describeChecks, HEADINGS, pointsOf, sectionsOf } from "../core/change-wording.ts";
import type { Description, Revision } from "../core/changes.ts";
import { isDraft } from "../core/checks.ts";
import { type Finding, findingOf } from "../core/evidence.ts";
import type { Draft } from "../core/forge.ts";
import { lines, listed, paragraphs } from "../core/text.ts";
import type { Work } from "../core/work.ts";
import { branchNameOf, readerOf } from "../core/work.ts";
import { reasonsBeyondFindings } from "./other-reasons.ts";
import { riskOf } from "./risk.ts";

/** The template's heading that each part belongs under. */
const ASKS_FOR: [Part, RegExp][] = [
  ["verification", /test|verif|\bqa\b|验证|测试/i],
  ["background", /background|why|motivat|context|problem|背景|原因/i],
  [
    "changes",
    /^(?!.*\b(type|kind|breaking|changelog)).*(change|what|descri|summary|solution|overview|变更|改动|描述)/i,
  ],
];

/** Merging it closes the issue that it `fixes`. */
export function draftOf(
  work: Work,
  revision: Revision | undefined,
  description: Description,
  { parents, libraries }: { parents: string[]; libraries: string },
  fixes?: string,
): Draft {
  const {
    origin,
    repo,
    change: { delivered },
  } = work;
  const { channel, room, thread } = origin.address;
  const isFromIssue = channel === repo?.forge?.channel && room === repo.forge.room && thread;
  const isRed = revision !== undefined && isDraft(revision.checks);
  const text = paragraphs(
    isRed && "**Draft: its checks fail, so it is not ready to merge.**",
    withoutClosing(fillTemplate(description.body || (delivered?.template ?? ""), description), fixes),
    "---",
    revision && describeEvidence(work, revision),
    fixes ? `Fixes #${fixes}.` : isFromIssue && `Asked for in #${thread}.`,
    libraries,
    parents.length > 0 && lines("It builds on these, which must be merged first:", ...parents.map((url) => `- ${url}`)),
  );
  return { branch: branchNameOf(work), title: description.title, text, ...(isRed && { isUnready: true }) };
}

/** Code adds the sentence that closes the issue, so a Worker's own would stand twice. */
function withoutClosing(text: string, issue: string | undefined): string {
  if (!issue) return text;
  const sentence = String.raw`(?:^|(?<=[.!?]) +)(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? #${issue}(?:\.(?=\s)|\.?$)`;
  return text.replace(new RegExp(sentence, "gim"), "");
}

function describeEvidence(work: Work, revision: Revision): string {
  // Where a secret lies is not for all who can read a forge, and nor is what a model makes of a brief that they cannot.
  const isBriefPrivate = !mayRead(readerOf(work), work.audience) && work.change.pull !== null;
  const isShown = ({ kind }: Finding): boolean => kind !== "secret" && !(kind === "review" && isBriefPrivate);
  const findings = revision.findings
    .filter(isShown)
    // A command may have printed the user's own files.
    .map((each) => ({ ...each, confirmedBy: each.confirmedBy && { ...each.confirmedBy, output: "" } }));
  const { level } = riskOf(revision, work.tainted);
  const reasons = reasonsBeyondFindings(revision, work.tainted, isShown);
  const why = reasons.length > 0 && !findingOf(revision.findings, "secret") ? `: ${listed(reasons)}` : "";
  return paragraphs(
    `**Risk: ${level}**${why}.`,
    describeChecks(revision.checks),
    ...pointsOf(findings).flatMap(({ text, detail }) => [text, detail]),
  );
}

/** Each part goes under the heading that asks for it, or else first, unless the Worker has put it in already. Code ticks no box. */
export function fillTemplate(template: string, description: Description): string {
  const unplaced = new Set((Object.keys(HEADINGS) as Part[]).filter((part) => !template.includes(description[part])));
  const sections = template
    .replace(/^\uFEFF?(---\r?\n.*?\r?\n---\r?\n)?/s, "")
    .replace(/\r\n?/g, "\n")
    .replace(/<!--.*?(-->|$)/gs, "")
    .split(/^(?=#{1,6} )/m)
    .map((section) => {
      const [heading = "", ...rest] = section.split("\n");
      const [part] =
        ASKS_FOR.find(([each, words]) => unplaced.has(each) && heading.startsWith("#") && words.test(heading)) ?? [];
      if (!part) return section.trim();
      unplaced.delete(part);
      return paragraphs(heading.trim(), description[part], rest.join("\n").trim());
    });
  return paragraphs(sectionsOf(description, [...unplaced]), ...sections);
}
