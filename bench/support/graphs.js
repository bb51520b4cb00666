// The graphs that are run. A task's description tells the scripted model how long to take.
import fs from "node:fs";
import path from "node:path";

const task = (id, dependsOn, seconds = 0) => ({
  id,
  agentId: "coder",
  description: `This takes ${Math.round(seconds * 1000)} ms.`,
  dependsOn,
  ...(seconds > 0 && { estimateSeconds: seconds }),
});

export const chain = (count) => Array.from({ length: count }, (_, at) => task(`t${at}`, at > 0 ? [`t${at - 1}`] : []));
export const fan = (count) => Array.from({ length: count }, (_, at) => task(`t${at}`, []));

/** No schedule is shorter than the longest path, or than all the work shared evenly. */
function lowerBoundOf(tasks, slots) {
  const byId = new Map(tasks.map((one) => [one.id, one]));
  const ends = new Map();
  const endOf = (id) => {
    const { runtimeSeconds, dependsOn } = byId.get(id);
    if (!ends.has(id)) ends.set(id, runtimeSeconds + Math.max(0, ...dependsOn.map(endOf)));
    return ends.get(id);
  };
  const work = tasks.reduce((sum, { runtimeSeconds }) => sum + runtimeSeconds, 0);
  return Math.max(work / slots, ...tasks.map(({ id }) => endOf(id)));
}

/** A trace's tasks, scaled so that its lower bound is `seconds`. They are numbered, since the peers allow different ids. */
export function scaled(tasks, slots, seconds) {
  const factor = seconds / lowerBoundOf(tasks, slots);
  const ids = new Map(tasks.map(({ id }, at) => [id, `t${at}`]));
  const renamed = (id) => ids.get(id);
  return tasks.map((one) => task(renamed(one.id), one.dependsOn.map(renamed), one.runtimeSeconds * factor));
}

/** Each JSON file holds `{ tasks: [{ id, dependsOn, runtimeSeconds }] }`. */
export function tracesIn(folder) {
  const names = fs.readdirSync(folder).filter((name) => /\.json$/i.test(name));
  if (names.length === 0) throw new Error(`${folder} has no .json file`);
  const read = (name) => JSON.parse(new TextDecoder().decode(fs.readFileSync(path.join(folder, name)))).tasks;
  return names.map((name) => [path.parse(name).name, read(name)]);
}

/** For when no folder is given: eight pipelines of eight steps, each with its slow step in another place. */
export const SKEWED = Array.from({ length: 64 }, (_, at) => ({
  id: at,
  dependsOn: at < 8 ? [] : [at - 8],
  runtimeSeconds: at % 8 === Math.floor(at / 8) ? 8 : 1,
}));
