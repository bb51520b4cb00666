// Loads a suite: a folder with one folder for each job.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { assetPath } from "../assets.ts";
import { fileIn } from "../config/workspace.ts";
import { asUserError, type LocalizedText, localizeAll, UserError } from "../i18n/messages.ts";
import { listOf, textual } from "../input/fields.ts";
import { readBytes, readDocument } from "../input/files.ts";
import { fold, parseStrict } from "../input/parse.ts";

export const STANDARD_SUITE = assetPath("eval");
export const PAGES_PLACEHOLDER = "{{pages}}";

const words = textual(z.string().trim().min(1));
const jobFile = z.object({
  request: words,
  followUps: listOf(words).default([]),
  tags: listOf(words).default([]),
  check: words,
});

const PARTS = ["files", "pages", "check", "solution"] as const;

export interface Job extends z.output<typeof jobFile> {
  name: string;
  /** A real path. */
  dir: string;
  folders: Record<(typeof PARTS)[number], string | undefined>;
  /** Of all its files. */
  digest: string;
}

export interface Suite {
  name: string;
  dir: string;
  jobs: Job[];
}

export const brokenJob =
  (name: string, cause: LocalizedText): LocalizedText =>
  (t) =>
    `${name}: ${cause(t)}`;

export function refuseBroken(problems: LocalizedText[]): void {
  if (problems.length > 0) throw new UserError((t) => t.eval.broken(localizeAll(problems, t)));
}

/** All that is in a folder, in a fixed order. Links are not followed. */
const entriesBelow = (folder: string): string[] =>
  fs
    .readdirSync(folder)
    .sort()
    .map((name) => path.join(folder, name))
    .flatMap((file) => (fs.lstatSync(file).isDirectory() ? [file, ...entriesBelow(file)] : [file]));

function digestOf(dir: string, entries: string[]): string {
  const hash = createHash("sha256");
  for (const file of entries) {
    const stats = fs.lstatSync(file);
    const content = stats.isFile() ? readBytes(file) : stats.isSymbolicLink() ? fs.readlinkSync(file) : "";
    hash.update(`${path.relative(dir, file)}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

async function loadJob(name: string, dir: string): Promise<Job> {
  const [files, pages, check, solution] = PARTS.map((part) => fileIn(dir, part));
  const entries = entriesBelow(dir);
  // What a link leads to would not be hidden from the agents. Those among the starting files are copied as links.
  const isStarting = (file: string) => files !== undefined && file.startsWith(files + path.sep);
  const link = entries.find((file) => !isStarting(file) && fs.lstatSync(file).isSymbolicLink());
  if (link) throw new UserError((t) => t.eval.hasLink(path.relative(dir, link)));
  const notFolder = [files, pages, check, solution].find((part) => part && !fs.statSync(part).isDirectory());
  if (notFolder) throw new UserError((t) => t.eval.notFolder(path.basename(notFolder)));

  const fields = parseStrict(
    jobFile,
    (await readDocument(fileIn(dir, "job.yaml") ?? path.join(dir, "job.yaml"))) ?? {},
  );
  if (!pages && [fields.request, ...fields.followUps].some((text) => text.includes(PAGES_PLACEHOLDER)))
    throw new UserError((t) => t.eval.noPages);
  return { ...fields, name, dir, folders: { files, pages, check, solution }, digest: digestOf(dir, entries) };
}

/** `standard` names the suite that comes with Muster. Refuses one with a job that cannot be read. */
export async function loadSuite(typed: string): Promise<Suite> {
  const dir = typed === "standard" ? STANDARD_SUITE : path.resolve(typed);
  const isJob = (name: string) =>
    !name.startsWith(".") && ["job.yaml", ...PARTS].some((part) => fileIn(path.join(dir, name), part));
  const names = fs.existsSync(dir) && fs.statSync(dir).isDirectory() ? fs.readdirSync(dir).filter(isJob).sort() : [];
  if (names.length === 0 || fileIn(dir, "job.yaml")) throw new UserError((t) => t.eval.noJobs(dir));
  const [jobs, problems]: [Job[], LocalizedText[]] = [[], []];
  for (const name of names) {
    try {
      jobs.push(await loadJob(name, fs.realpathSync(path.join(dir, name))));
    } catch (error) {
      problems.push(brokenJob(name, asUserError(error).text));
    }
  }
  refuseBroken(problems);
  return { name: typed === "standard" ? typed : path.basename(dir), dir, jobs };
}

/** The jobs that have any of these names or tags. With none, all. */
export function selectJobs({ jobs }: Suite, only: string[]): Job[] {
  const answersTo = ({ name, tags }: Job, word: string) => [name, ...tags].map(fold).includes(fold(word));
  const unknown = only.find((word) => !jobs.some((job) => answersTo(job, word)));
  const tags = [...new Set(jobs.flatMap((job) => job.tags))].sort();
  if (unknown) throw new UserError((t) => t.eval.noSuchJob(unknown, tags));
  return jobs.filter((job) => only.length === 0 || only.some((word) => answersTo(job, word)));
}
