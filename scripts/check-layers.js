// Checks src/ against the table of layers in docs/architecture.md, and against the rules that follow it there.
import fs from "node:fs";
import path from "node:path";

const [, table] = /## Layers\n[\s\S]*?\|---.*\n((?:\|.*\n)+)/.exec(fs.readFileSync("docs/architecture.md", "utf8"));
const rows = table.trim().split("\n");
const layers = rows.map((row) => [...row.split("|")[1].matchAll(/`([^`]+)`/g)].map(([, name]) => name));
const layerOf = (file) => layers.findIndex((names) => names.some((name) => file.startsWith(name)));

const FRONT = /^(cli|gateway|mcp|channels|library|eval|cron|setup|maintenance|telemetry)\//;
const BEHIND_SERVICES = /^(runtime\/(?!scope-status)|sessions\/(store\/|apply)|projects\/store|cluster\/(?!workers))/;
const MAY_KNOW_THE_STORE = /^(store\/|cluster\/|config\/|engine\.ts|backend\.ts|setup\/service-keys)/;

function problemsIn(file) {
  const text = fs.readFileSync(path.join("src", file), "utf8");
  const problems = [];
  if (layerOf(file) < 0) problems.push("it is in no layer");
  if (text.includes("declare module")) problems.push("it extends another module's types");
  if (/\.(isShared|storeUrl)\b/.test(text) && !MAY_KNOW_THE_STORE.test(file))
    problems.push("it asks which store it has");
  for (const [, isType, relative] of text.matchAll(/\bimport(?: (type )?[^;]*? from |\()"(\.[^"]+)"/g)) {
    const target = path.posix.join(path.posix.dirname(file), relative);
    if (!isType && layerOf(target) < layerOf(file)) problems.push(`it imports ${target}, which is above it`);
    if (FRONT.test(file) && BEHIND_SERVICES.test(target)) problems.push(`it is a front, and imports ${target}`);
  }
  return problems.map((problem) => `src/${file}: ${problem}`);
}

const files = fs.readdirSync("src", { recursive: true }).map((file) => file.replaceAll(path.sep, "/"));
const problems = files.filter((file) => file.endsWith(".ts")).flatMap(problemsIn);
if (problems.length > 0) console.error(`${problems.join("\n")}\nSee "Layers" in docs/architecture.md.`);
process.exitCode = problems.length > 0 ? 1 : 0;
