// What a repository holds at a commit, read from Drover's own copy and never from a Worker's clone.

import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import type { DecisionRecord, Outline } from "../../core/records.ts";
import { splitAtNul } from "../system/program.ts";
import { git } from "./git.ts";
import { describeLayout } from "./layout.ts";

const MOST_RECORDS = 1000;
const MOST_FOLDERS = 40;
const USUAL_FOLDER =
  /(^|\/)(adrs?|decisions|(architecture[-_])?decision[-_](records?|log)|architecture[-_]decisions)\//i;
const NO_RECORD = /(^|\/)(readme|index|[^/]*template[^/]*)\.\w+$|(^|\/)(node_modules|vendor|fixtures|testdata)\//i;

type Survey = Omit<Outline, "blobs"> & { layout: string };

const surveys = new LRUCache<string, Promise<Survey>>({ max: 8 });
const records = new LRUCache<string, DecisionRecord>({ max: 5000 });

export async function outlineAt(folder: string, commit: string, paths: string[]): Promise<Outline> {
  const { layout: _, ...survey } = await surveyAt(folder, commit);
  return { ...survey, blobs: await blobsAt(folder, commit, paths) };
}

export async function layoutAt(folder: string, commit: string): Promise<string> {
  return (await surveyAt(folder, commit)).layout;
}

function surveyAt(folder: string, commit: string): Promise<Survey> {
  const survey = surveys.get(commit) ?? surveyOf(folder, commit);
  surveys.set(commit, survey);
  survey.catch(() => surveys.delete(commit));
  return survey;
}

export async function blobsAt(folder: string, commit: string, paths: string[]): Promise<Outline["blobs"]> {
  const inside = paths.filter((path) => !/^(\/|\.\.(\/|$)|$)/.test(posix.normalize(path)));
  return inside.length > 0 ? Object.fromEntries(await list(folder, commit, inside)) : {};
}

async function surveyOf(folder: string, commit: string): Promise<Survey> {
  const files = await list(folder, commit, []);
  const pointer = files.get(".adr-dir");
  const named =
    pointer && `${posix.normalize((await git(folder, ["cat-file", "blob", pointer])).trim()).replace(/\/$/, "")}/`;
  const isRecord = (path: string): boolean =>
    /\.(md|markdown)$/i.test(path) &&
    !NO_RECORD.test(path) &&
    (USUAL_FOLDER.test(path) || Boolean(named && path.startsWith(named)));
  const found: Survey["records"] = [];
  for (const [path, blob] of [...files].filter(([path]) => isRecord(path)).slice(0, MOST_RECORDS)) {
    const { readRecord } = await import("./records.ts");
    const record = records.get(path + blob) ?? readRecord(path, await git(folder, ["cat-file", "blob", blob]));
    records.set(path + blob, record);
    found.push({ ...record, blob });
  }
  const inFolders = files.keys().filter((path) => path.includes("/") && !path.startsWith("."));
  const folders = [...Map.groupBy(inFolders, (path) => path.slice(0, path.indexOf("/")))].map(([name, { length }]) => ({
    name,
    files: length,
  }));
  return { records: found, folders: folders.slice(0, MOST_FOLDERS), layout: describeLayout([...files.keys()]) };
}

async function list(folder: string, commit: string, paths: string[]): Promise<Map<string, string>> {
  const lines = splitAtNul(await git(folder, ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", ...paths]));
  return new Map(
    lines.map((line) => [line.slice(line.indexOf("\t") + 1), line.slice(0, line.indexOf("\t")).split(" ")[2] ?? ""]),
  );
}
