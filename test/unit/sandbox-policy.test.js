import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { fileGrantsOf } from "../../src/sessions/setup/agent-setup.ts";
import { accessFor, permitted } from "../../src/tools/access.ts";
import { filePolicy, readOnlyGitDirs } from "../../src/tools/sandbox/policy.ts";
import { refusalsOf } from "../../src/tools/sandbox/refusals.ts";
import { repositoryAround } from "../../src/tools/sandbox/repository.ts";
import { modeOf } from "../../src/tools/sandbox/rules.ts";
import { seatbeltFilesystem } from "../../src/tools/sandbox/seatbelt.ts";
import { toolchainPaths, virtualEnvironmentPaths } from "../../src/tools/sandbox/toolchains.ts";
import { folder } from "../support/world.js";

/** A user's home. `name*` is a program, `name -> target` a link, and `name: text` a file with that text. */
function home(entries, { dir = "dir", PATH = [], irreplaceable = [], ...run } = {}) {
  const files = folder();
  const { root, at } = files;
  fs.mkdirSync(at(dir), { recursive: true });
  for (const entry of entries) {
    const [, name, mark, rest = ""] = /^(.+?)(\*| -> |: |$)(.*)$/s.exec(entry.replaceAll("~", root));
    const file = files.write(name, rest);
    if (mark === "*") fs.chmodSync(file, 0o755);
    if (mark !== " -> ") continue;
    fs.rmSync(file);
    fs.symlinkSync(rest, file);
  }
  const [own, hidden] = [[at(".muster")], [".muster", ".ssh"].map(at)];
  const guarded = { userHome: root, own, hidden, tasks: at(".muster/tasks"), workspaceFiles: [] };
  const paths = { allowRead: run.allowRead?.map(at), alsoWritable: run.alsoWritable?.map(at) };
  const access = accessFor(guarded, { dir: at(dir), alsoReadable: [], isSubagent: true, ...run, ...paths });
  access.irreplaceable = irreplaceable.map(at);
  const toolchains = [
    ...toolchainPaths({ PATH: PATH.map(at).join(path.delimiter) }, root, access.dir),
    ...virtualEnvironmentPaths(root, access.dir, [access.dir]),
  ];
  const repository = repositoryAround(access);
  const policy = filePolicy(access, { repository, toolchains, own: [], temp: "/temp" });
  const having = (mode) => (names) => names.filter((name) => modeOf(policy.rules, at(name)) === mode);
  return { at, access, policy, repository, hidden: having("hidden"), read: having("read"), write: having("write") };
}

describe("toolchains", () => {
  test.each([
    ["the home", [""], ["tool*"], ["notes.txt", "docs/a"]],
    ["~/bin", ["bin"], ["bin/tool*", "lib/a"], ["share/a", "bin/.env", "docs/a"]],
    ["~/.local/bin", [".local/bin"], [".local/bin/tool*", ".local/lib/a"], [".local/share/keys", ".local/state/a"]],
    ["a project's packages", ["x/node_modules/.bin"], ["x/node_modules/.bin/tool*", "x/node_modules/a/b"], ["x/.env"]],
    ["a project's scripts", ["x/bin", "y"], ["x/bin/tool*", "x/lib/a", "y/tool*"], ["x/config/key", "y/.env", "y/a/b"]],
    ["pyenv", [".pyenv/shims"], [".pyenv/shims/python*", ".pyenv/versions/3/bin/python*"], []],
    ["cargo", [".cargo/bin"], [".cargo/bin/cargo*", ".rustup/settings.toml"], [".cargo/credentials.toml"]],
    ["conda", ["conda/bin"], ["conda/bin/python*", "conda/conda-meta/a", "conda/ssl/a"], []],
    ["an interpreter", ["bin"], ["bin/tool*#!~/v/bin/python", "v/bin/python*", "v/lib/a"], ["v/.env"]],
    ["a link to a program", ["bin"], ["bin/zig -> ../zig/zig", "zig/zig*", "zig/lib/a"], ["zig/notes"]],
    ["a link to a private file", ["bin"], ["bin/a -> ../.pgpass"], [".pgpass"]],
    ["a link that an agent made", ["dir/bin"], [], ["x/bin/deploy*", "dir/bin/a -> ~/x/bin/deploy"]],
    ["a venv", [], ["dir/.venv/bin/python -> ~/py/bin/python3.12", "py/bin/python3.12*", "py/lib/a"], []],
    ["a forged venv", [], [], ["x/bin/deploy*", "dir/.venv/bin/python -> ~/x/bin/deploy"]],
  ])("%s", (_, PATH, needed, secret) => {
    const { hidden } = home([...needed, ...secret], { PATH });
    const nameOf = (entry) => entry.split(/\*| -> /)[0];
    expect(hidden([...needed, ...secret].map(nameOf))).toEqual(secret.map(nameOf).filter((name) => !/^dir/.test(name)));
  });

  test("the links on the way to one are kept", () => {
    const { at, policy } = home(["node/20/bin/node*", "node/current -> 20"], { PATH: ["node/current/bin"] });
    expect([...policy.links]).toEqual([[at("node/current"), "20"]]);
  });
});

test("allowing the home opens neither Muster's own nor known credentials", () => {
  const names = ["notes", ".ssh/id", ".muster/texts/a"];
  expect(home(names, { allowRead: ["", ".muster/texts"] }).hidden(names)).toEqual([".ssh/id", ".muster/texts/a"]);
});

describe("the repository", () => {
  const MAIN = ["main/.git/HEAD", "main/.git/config", "main/.git/objects/a", "main/secret"];
  const OF_LINKED = "main/.git/worktrees/w";
  const LINKED = [
    ...MAIN,
    `${OF_LINKED}/HEAD`,
    `${OF_LINKED}/gitdir: ~/dir/.git\n`,
    `dir/.git: gitdir: ~/${OF_LINKED}\n`,
  ];

  test("of a linked worktree is readable, without the main checkout", () => {
    expect(home(LINKED).read(["main/.git/objects", "main/secret"])).toEqual(["main/.git/objects"]);
  });

  test("of a submodule is readable, without its parent's", () => {
    const gitDir = "main/.git/modules/m";
    const entries = [
      `${gitDir}/HEAD`,
      `${gitDir}/config: [core]\n\tworktree = ../../../m\n`,
      "main/m/.git: gitdir: ../.git/modules/m",
    ];
    expect(home([...MAIN, ...entries], { dir: "main/m" }).read([gitDir, "main/.git/objects"])).toEqual([gitDir]);
  });

  test.each([
    ["a forged .git file", ["dir/.git: gitdir: ~/main/.git"], "dir"],
    ["a forged .git link", ["dir/.git -> ~/main/.git"], "dir"],
    ["a repository of the home", [".git/HEAD"], "dir"],
    ["a repository of Muster's home", [".muster/.git/HEAD"], ".muster/workspace"],
  ])("is not opened by %s", (_, entries, dir) => {
    const names = ["main/.git/objects", ".git", ".muster/.git"];
    expect(home([...MAIN, ...entries], { dir, allowGit: true }).hidden(names)).toEqual(names);
  });

  test("with allowGit is writable, but for what decides what git runs", () => {
    const inner = [
      "dir/a/.git/HEAD",
      "dir/a/.git/hooks/x",
      "main/.git/modules/x/y/HEAD",
      "main/.git/modules/x/y/config",
    ];
    const { at, read, policy } = home([...LINKED, ...inner], { allowGit: true });
    const controls = ["dir/.git", "main/.git/config", `${OF_LINKED}/gitdir`, inner[1], inner[3]];
    expect(read([...controls, "main/.git/objects", inner[0], inner[2]])).toEqual(controls);
    expect(policy.reserved).toContain(at("main/.git/hooks"));
  });

  test("of a task's worktree is never writable", () => {
    expect(home(LINKED, { allowGit: true, isTaskWorktree: true }).write(["main/.git", OF_LINKED])).toEqual([]);
  });

  test("gets scratch room for LFS only where nothing can be committed", () => {
    const gitDirsWith = (run) => {
      const { at, access, repository, policy } = home(LINKED, run);
      return readOnlyGitDirs(access, repository, policy).map((gitDir) => gitDir.replace(at(OF_LINKED), "w"));
    };
    expect(gitDirsWith({})).toEqual(["w", "w/modules/"]);
    expect(gitDirsWith({ alsoWritable: [`${OF_LINKED}/modules`] })).toEqual(["w"]);
    expect(gitDirsWith({ allowGit: true })).toEqual([]);
  });
});

test.each([
  [".git/HEAD", false, /with --allow-git\. Leave/],
  ["a/.GIT/objects/b", false, /with --allow-git\. Leave/],
  ["link/HEAD", false, /with --allow-git\. Leave/],
  [".git/hooks/pre-commit", true, /even with --allow-git/],
  ["a/.Git/Config", true, /even with --allow-git/],
  [".git/modules/a/b/hooks/x", true, /even with --allow-git/],
  ["a/.git", true, /even with --allow-git/],
  ["film", true, /--allow-large/],
  [".git/info/exclude", true],
  [".git/refs/heads/config", true],
  [".github/a.git/.gitignore", false],
])("a file tool writes %s with allowGit %s, unless %s", (name, allowGit, refusal) => {
  const { access } = home(["dir/.git/HEAD", "dir/link -> .git"], { allowGit, irreplaceable: ["dir/film"] });
  if (refusal) expect(() => permitted(access, name, "write")).toThrow(refusal);
  else expect(permitted(access, name, "write")).toContain(name);
});

test.each([
  ["cat ~/my\\ notes 2>/dev/null", "", { read: ["my notes"] }],
  ["python a.py", "FileNotFoundError: [Errno 2] No such file or directory: '../my notes'", { read: ["my notes"] }],
  ["cat link", "cat: link: No such file or directory", { read: ["my notes"] }],
  ["ls ~/ ../ ~/absent ~/.muster/a", "", {}],
  ["cat list", "../my notes", {}],
  ["echo > '../my notes'", "bash: ../my notes: Read-only file system", {}],
  [
    "git add .",
    "fatal: Unable to create 'b/.git/index.lock': Read-only file system",
    { git: ["dir/a/.git", "dir/b/.git"] },
  ],
  ["mv b c", "mv: cannot move 'b' to 'c': Device or resource busy", { git: ["dir/b/.git"] }],
  ["cd media; rm film", "rm: cannot remove 'film': Device or resource busy", { large: ["dir/media/film"] }],
])("%s, which prints %j, was refused %j", (command, output, expected) => {
  const protectedNames = ["dir/a/.git", "dir/b/.git", "dir/media/film"];
  const entries = [...protectedNames, "my notes", ".muster/a", "dir/link -> ../my notes"];
  const { at, access, policy } = home(entries, { irreplaceable: protectedNames });
  const refusals = refusalsOf({ command, output, access, ...policy, gitDirs: [] });
  expect(refusals).toEqual(Object.entries(expected).map(([kind, names]) => ({ kind, names: names.map(at) })));
});

test("on macOS, a name with pattern characters is protected with all that is below it", () => {
  const rules = new Map(Object.entries({ "/u": "hidden", "/u/r": "read", "/u/r/d": "write", "/u/r/d/[id]": "read" }));
  const { denyWrite } = seatbeltFilesystem({ rules, links: new Map(), reserved: [] });
  expect(denyWrite).toEqual(["/u/r/d/?id?", "/u/r/d/?id?/**/*"]);
});

test("on macOS, a chat's folder stays open while those beside it are denied", () => {
  const { at } = home(["dir/chats/own/a", "dir/chats/other/b"]);
  const rules = new Map([
    [at("dir"), "write"],
    [at("dir/chats"), "hidden"],
    [at("dir/chats/own"), "write"],
  ]);
  const { denyRead, denyWrite } = seatbeltFilesystem({ rules, links: new Map(), reserved: [] });
  expect([denyRead, denyWrite]).toEqual([[at("dir/chats/other")], [at("dir/chats/other")]]);
});

test("an agent has its own grants, and a plan's commands only those that its submitter has too", () => {
  const actor = (allowRead, allowGit) => ({ agent: { sandbox: { allowRead, allowGit } }, isNonMain: true });
  const coder = actor(["/a/b", "/c"], true);
  expect(fileGrantsOf(coder, {})).toEqual({ allowRead: ["/a/b", "/c"], allowGit: true });
  const submitted = { ...coder, alsoBoundBy: [actor(["/a"], false)] };
  expect(fileGrantsOf(submitted, { allowRead: ["/d"] })).toEqual({ allowRead: ["/a/b", "/d"], allowGit: false });
});
