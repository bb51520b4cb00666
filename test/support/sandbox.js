import { spawnSync } from "node:child_process";
import { needs, skip } from "./world.js";

export function needsSandbox(context) {
  if (process.platform === "darwin") return;
  needs(context, "bwrap", "socat", "rg");
  if (spawnSync("bwrap", ["--ro-bind", "/", "/", "--unshare-all", "true"]).status !== 0)
    skip(context, "needs user namespaces");
}
