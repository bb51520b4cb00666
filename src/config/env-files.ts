// The secrets in a working directory's `.env` files. Its programs read those files as ever, and only text is masked.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { LRUCache } from "lru-cache";
import { FolderScan, versionOf } from "../input/folder-scan.ts";
import { passwordsIn, type Secrets, secretOf } from "./secrets.ts";

const ENV_FILE = /^\.env(rc)?([.-]|$)|\.env$/i;
const TEMPLATE = /(^|[.-])(example|sample|template|tmpl|tpl|dist)([.-]|$)/i;
const MAX_FILE_BYTES = 2 ** 20;
/** Unlike a dotenv parser, it also finds a value that is commented out or set again later, which is no less secret. */
const ASSIGNMENT =
  /^[\ufeff \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;

/** A name such as `AUTH_DOMAIN` is about a secret, and its value also occurs in the project's code. */
const ABOUT_A_SECRET = /_(DOMAIN|HOST|FILE|PATH|DIR|NAME|EMAIL|PROVIDER|MODEL|TYPE|ALGORITHM|PREFIX)$/i;
/** What is left of a template in a copy of it. */
const PLACEHOLDER = /^(your[-_ ]|<.*>$)|[-_ ]here$/i;

/** A random-looking value under such a name is an id or a public key, which also occurs in the project's code. */
const PUBLIC = /PUBLI(C|SHABLE)|(^|_)(ID|SID|ADDRESS|SHA|COMMIT|VERSION|BUCKET)S?$/i;
const RANDOM_RUN = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}/i;

/** What looks like a key whatever its name, also as part of a URL or a connection string. A host's name does not. */
function randomPartsOf(value: string): string[] {
  const parts = value.includes("://")
    ? value.replace(/(:\/\/(?:[^/@]*@)?)[^/?;]*/, "$1").split(/[\s/:;,?&=@]/)
    : value.split(/[\s;,]|=(?=[^=;])/);
  return parts.filter((part) => RANDOM_RUN.test(part));
}

function secretsInValue(name: string, value: string): string[] {
  const isAboutOne = ABOUT_A_SECRET.test(name);
  const named = secretOf(isAboutOne ? "" : name, value);
  const random = named === value || isAboutOne || PUBLIC.test(name) ? [] : randomPartsOf(value);
  return [named ?? "", ...passwordsIn(value), ...random];
}

/** A template such as `.env.example` holds only placeholders. */
export const isEnvFile = (name: string): boolean => name.includes("env") && ENV_FILE.test(name) && !TEMPLATE.test(name);

function secretsInEnvText(text: string): string[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, backtick, bare = ""]) => {
    // Programs disagree about escapes, and about where a comment begins.
    const readings = double
      ? [double, double.replace(/\\(["\\$])/g, "$1")]
      : [single ?? backtick ?? bare.split(/\s#/)[0], bare.split("#")[0]];
    const secrets = readings.flatMap((value = "") => secretsInValue(name, value.trim()));
    // A key of many lines is printed with either kind of line end, or with `\n`.
    return secrets
      .flatMap((secret) => secret.split(/\r?\n|\\n/))
      .filter((line) => !line.startsWith("-----") && !PLACEHOLDER.test(line));
  });
}

/** Commands can read the whole repository that a directory is in, unless that is the user's home. */
function repositoryAbove(dir: string): string | undefined {
  const parent = path.dirname(dir);
  if (parent === dir || parent === os.homedir() || fs.existsSync(path.join(dir, ".git"))) return undefined;
  return fs.existsSync(path.join(parent, ".git")) ? parent : repositoryAbove(parent);
}

class EnvFiles {
  /** A secret stays one when its file is moved or deleted. */
  readonly secrets = new Set<string>();
  private readonly scans: FolderScan[];
  private readonly versions = new Map<string, string | undefined>();

  constructor(dir: string) {
    this.scans = [dir, repositoryAbove(dir) ?? []].flat().map((root) => new FolderScan(root, isEnvFile));
  }

  refresh(): void {
    for (const file of this.scans.flatMap((scan) => scan.find()))
      for (const secret of secretsInEnvText(this.readIfChanged(file))) this.secrets.add(secret);
  }

  private readIfChanged(file: string): string {
    try {
      const stats = fs.statSync(file);
      const version = versionOf(stats);
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES || (version && this.versions.get(file) === version)) return "";
      const text = fs.readFileSync(file, "utf8");
      this.versions.set(file, version);
      return text;
    } catch {
      return "";
    }
  }
}

const byDir = new LRUCache<string, EnvFiles>({ max: 200, memoMethod: (dir) => new EnvFiles(dir) });

/** `known`, and the secrets that are now in the directory's `.env` files or in `moreEnvTexts`. Call `mask` on the result. */
export function secretsIn(known: Secrets, dir: string, moreEnvTexts: string[] = []): Secrets {
  const files = byDir.memo(dir);
  files.refresh();
  return known.with([...files.secrets, ...moreEnvTexts.flatMap(secretsInEnvText)]);
}
