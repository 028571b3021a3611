// All that a person should know of a commit where they say go or merge to it.

import { describeCautions, describeMisfit, describeRequestedChanges } from "../changes/facts.ts";
import { isWarning, reasonsBeyondFindings } from "../changes/other-reasons.ts";
import { linesFoldedIn } from "../changes/reading.ts";
import { riskOf } from "../changes/risk.ts";
import { describeParents } from "../changes/stacks.ts";
import type { Warnings } from "../core/api/shapes.ts";
import { describeChecks, nameSome, pointsOf } from "../core/change-wording.ts";
import { type Revision, revisionOf } from "../core/changes.ts";
import { isRed } from "../core/checks.ts";
import type { Risk } from "../core/evidence.ts";
import type { WorkId } from "../core/ids.ts";
import { labelOf, mayHearOf, numbersOf, type Work } from "../core/work.ts";
import { IS_UNMERGED, isAmong, REQUESTED } from "../store/filters.ts";
import type { Tx } from "../store/store.ts";
import { getRevision, selectWork } from "../store/work.ts";

const MOST_NAMED = 3;
const MOST_RISKS_KEPT = 5000;

type Outline = Pick<Revision, "id" | "work" | "files" | "stat" | "checks" | "findings">;

type Assessment = Risk & Pick<Warnings, "otherReasons" | "linesFolded">;

interface Neighbour {
  work: Work;
  files: string[];
}

/** The status is asked for at every change, and must not read every waiting diff each time. */
const risks = new Map<string, Assessment>();

/** For those of the items that have a checked commit. */
export async function warningsOn(tx: Tx, items: Work[]): Promise<Map<WorkId, Warnings>> {
  const found = new Map<WorkId, Warnings>();
  if (items.length === 0) return found;
  const unmerged = await selectWork(tx).where(IS_UNMERGED).where(REQUESTED).orderBy("seq").execute();
  const outlines = await outlinesOf(tx, [...items, ...unmerged]);
  const neighbours = unmerged.map((work) => ({ work, files: outlines.get(work.id)?.files ?? [] }));
  for (const work of items) {
    const outline = outlines.get(work.id);
    if (!outline) continue;
    const { checks, findings, files } = outline;
    const { level, reasons, otherReasons, linesFolded } = await riskFor(tx, work, outline);
    const others = neighbours.filter(({ work: other }) => other.id !== work.id && mayHearOf(work, other));
    const points = [
      describeRequestedChanges(work.change.pull),
      checks.some(isRed) && describeChecks(checks),
      ...pointsOf(findings.filter(isWarning)).map(({ text }) => text),
      describeCautions(work.change, ""),
      describeMisfit(work),
      describeFooting(work, others),
      describeOverlap({ work, files }, others),
    ].filter(Boolean);
    found.set(work.id, {
      label: labelOf(work),
      risk: level,
      reasons,
      otherReasons,
      size: sizeOf(outline),
      linesFolded,
      points: points as string[],
    });
  }
  return found;
}

async function outlinesOf({ db }: Tx, items: Work[]): Promise<Map<WorkId, Outline>> {
  const ids = items.flatMap(({ change }) => revisionOf(change)?.id ?? []);
  const revisions = db.selectFrom("revisions").select(["id", "work", "files", "stat", "checks", "findings"]);
  return new Map((await revisions.where(isAmong("id", ids)).execute()).map((outline) => [outline.work, outline]));
}

async function riskFor(tx: Tx, { tainted }: Work, { id, findings }: Outline): Promise<Assessment> {
  // Nothing of a revision changes but its findings.
  const key = [id, tainted, ...findings.map(({ kind }) => kind)].join();
  const risk = risks.get(key) ?? assess(await getRevision(tx, id), tainted);
  if (risks.size >= MOST_RISKS_KEPT) risks.clear();
  risks.set(key, risk);
  return risk;
}

function assess(revision: Revision, isTainted: boolean): Assessment {
  const risk = riskOf(revision, isTainted);
  return {
    ...risk,
    otherReasons: reasonsBeyondFindings(revision, isTainted),
    linesFolded: linesFoldedIn(revision, risk),
  };
}

/** From git's own summary, which counts the lines of a diff that was cut too. */
function sizeOf({ files, stat }: Outline): Warnings["size"] {
  const summaries = stat.match(/^ *\d+ files? changed.*$/gm) ?? [];
  const total = (lines: RegExp): number => summaries.reduce((sum, each) => sum + Number(lines.exec(each)?.[1] ?? 0), 0);
  // `files` has both names of a file that was moved.
  return {
    files: total(/(\d+) file/) || files.length,
    added: total(/(\d+) insertion/),
    removed: total(/(\d+) deletion/),
  };
}

function describeFooting({ change }: Work, others: Neighbour[]): string {
  return describeParents(others.map(({ work }) => work).filter(({ id }) => change.parents.includes(id)));
}

function describeOverlap({ work, files }: Neighbour, others: Neighbour[]): string {
  const own = new Set(files);
  const sharing = others.filter(
    (other) => other.work.repo?.path === work.repo?.path && other.files.some((file) => own.has(file)),
  );
  if (sharing.length === 0) return "";
  const shared = new Set(sharing.flatMap((other) => other.files.filter((file) => own.has(file))));
  const more = sharing.length > MOST_NAMED ? ` (and ${sharing.length - MOST_NAMED} more)` : "";
  const named = numbersOf(sharing.slice(0, MOST_NAMED).map((other) => other.work));
  return `It overlaps with ${named}${more} in ${nameSome([...shared], MOST_NAMED)}.`;
}
