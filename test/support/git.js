import { execFileSync } from "node:child_process";
import { needs } from "./world.js";

/** Makes the world's `dir` a repository with these files in its first commit, and gives the way to run git there. */
export function repository(context, w, files = {}) {
  needs(context, "git");
  const identity = ["user.name=test", "user.email=test@example.org", "core.quotePath=false"].flatMap((s) => ["-c", s]);
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], { cwd: w.at("dir"), env: w.env, encoding: "utf8" }).trimEnd();
  for (const [name, content] of Object.entries(files)) w.write(`dir/${name}`, content);
  git("init", "-qb", "main");
  git("add", ".");
  git("commit", "-qm", "start", "--allow-empty");
  return git;
}
