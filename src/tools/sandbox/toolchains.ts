// Finds what the programs on PATH need from the user's home: themselves, their interpreters and their libraries.
import path from "node:path";
import type { Environment } from "../../config/home.ts";
import { isWithin } from "../access.ts";
import { entriesOf, existingRealPath, headOf, statOf } from "./inspect.ts";

/** A folder with one of these names holds only programs. Of any other folder on PATH, only the programs are opened. */
const PROGRAM_FOLDER = /^(s?bin|\.bin|shims|condabin)$/;
/** What lies beside such a folder and is opened with it. The rest may be a project, or hold credentials. */
const LIBRARIES = ["lib", "lib64", "libexec", "include"];
const PACKAGE_PARTS = ["share", "pyvenv.cfg", "node_modules", "package.json", "dist", "boot"];
/** Marks an installation that needs all its parts: conda, a JDK, Go, Flutter, Homebrew. */
const INSTALLATION_MARKS = ["conda-meta", "lib/jrt-fs.jar", "pkg/tool", "bin/flutter", "Cellar"];
/** Folders in the home that many programs share for their data. */
const SHARED_FOLDERS = [".local", ".local/share", ".config", ".cache", "Library"];
/** Where launchers and package managers keep programs and libraries that no link leads to. None holds credentials. */
const KNOWN_IN_HOME = [
  ...[".rustup", ".nvm/nvm.sh", ".nvm/alias", ".nvm/versions", ".volta/tools", ".local/share/pnpm", "Library/pnpm"],
  ...[".local/share/uv/python", ".tool-versions", ".python-version", ".sdkman/candidates"],
  ...[".local/lib", "Library/Python", ".m2/repository", ".gem/ruby", ".local/share/gem/ruby"],
];
const PATH_VARIABLES = [
  ...["RUSTUP_HOME", "PNPM_HOME", "JAVA_HOME", "GOROOT", "ANDROID_HOME", "DOTNET_ROOT", "GEM_HOME", "LD_LIBRARY_PATH"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"],
];
const VIRTUAL_ENVIRONMENTS = [".venv", "venv", "env"];

const listIn = (variable = "") => variable.split(path.delimiter).filter((entry) => path.isAbsolute(entry));

function isProgram(file: string): boolean {
  const stats = statOf(file);
  return stats?.isFile() === true && (stats.mode & 0o111) !== 0;
}

class Search {
  /** Paths as programs name them, which may lead through links. */
  readonly found = new Set<string>();
  private readonly visited = new Set<string>();
  private readonly shared: string[];

  constructor(
    private readonly home: string,
    private readonly dir: string,
  ) {
    this.shared = SHARED_FOLDERS.flatMap((name) => existingRealPath(path.join(home, name)) ?? []);
  }

  add(file: string): void {
    const real = existingRealPath(file);
    if (real && !this.isTooBroad(real)) this.found.add(file);
  }

  addPathEntry(entry: string): void {
    const folder = existingRealPath(entry);
    if (!folder) return;
    const isWhole = PROGRAM_FOLDER.test(path.basename(folder));
    if (isWhole) this.add(entry);
    // An agent can put a link to anything into its own directory.
    if (this.visited.has(folder) || isWithin(this.dir, folder)) return;
    this.visited.add(folder);
    const isInHome = isWithin(this.home, folder);
    if (isInHome && isWhole) this.addInstallation(folder);
    for (const child of entriesOf(folder)) {
      const file = path.join(entry, child.name);
      if (child.isSymbolicLink() || (isInHome && !isWhole)) this.addProgram(file);
      else if (isInHome) this.addInterpreterOf(file);
    }
  }

  addProgram(file: string): void {
    const real = existingRealPath(file);
    if (!real || this.found.has(file) || ![file, real].some((one) => one.startsWith(`${this.home}/`))) return;
    if (!isProgram(real)) return;
    this.found.add(file);
    if (!isWithin(this.home, real) || isWithin(this.dir, real)) return;
    const folder = path.dirname(real);
    if (PROGRAM_FOLDER.test(path.basename(folder))) this.addPathEntry(folder);
    else this.addInstallation(real);
    this.addInterpreterOf(real);
  }

  private addInterpreterOf(script: string): void {
    const [, interpreter] = /^#! ?(\/\S+)/.exec(headOf(script, 256)) ?? [];
    if (interpreter) this.addProgram(interpreter);
  }

  /** Adds the libraries that lie beside a program, or beside a folder of programs. */
  private addInstallation(part: string): void {
    const [modules] = /^.*?\/node_modules(?=\/)/.exec(part) ?? [];
    const prefix = path.dirname(part);
    const isManager = path.basename(part) === "shims";
    if (modules) this.add(modules);
    else if (this.isTooBroad(prefix)) for (const name of LIBRARIES) this.add(path.join(prefix, name));
    else if (isManager || INSTALLATION_MARKS.some((mark) => statOf(path.join(prefix, mark)))) this.add(prefix);
    else for (const name of [...LIBRARIES, ...PACKAGE_PARTS]) this.add(path.join(prefix, name));
  }

  private isTooBroad(folder: string): boolean {
    return isWithin(folder, this.home) || this.shared.includes(folder);
  }
}

/** `home` and `dir`, the run's directory, are real paths. */
export function toolchainPaths(env: Environment, home: string, dir: string): string[] {
  const search = new Search(home, dir);
  for (const entry of listIn(env.PATH)) search.addPathEntry(entry);
  for (const name of KNOWN_IN_HOME) search.add(path.join(home, name));
  for (const file of PATH_VARIABLES.flatMap((name) => listIn(env[name]))) if (!isWithin(dir, file)) search.add(file);
  return [...search.found];
}

/** The interpreter behind a project's virtual environment, which need not be on PATH. Only a Python is followed. */
export function virtualEnvironmentPaths(home: string, dir: string, projects: string[]): string[] {
  const search = new Search(home, dir);
  for (const venv of projects.flatMap((project) => VIRTUAL_ENVIRONMENTS.map((name) => path.join(project, name)))) {
    const python = path.join(venv, "bin", "python");
    if (/\/bin\/(python|pypy)[\d.]*t?$/.test(existingRealPath(python) ?? "")) search.addProgram(python);
  }
  return [...search.found];
}
