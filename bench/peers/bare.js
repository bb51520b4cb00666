// The least that runs a graph: it stores nothing, and starts ready tasks in the order in which they became ready.
import fs from "node:fs";
import { ask } from "./ask.js";

const [file, slots] = process.argv.slice(2);
const { tasks } = JSON.parse(fs.readFileSync(file, "utf8"));
const nodes = new Map(tasks.map((task) => [task.id, { ...task, unmet: task.dependsOn.length, dependants: [] }]));
for (const node of nodes.values()) for (const id of node.dependsOn) nodes.get(id).dependants.push(node);
const ready = [...nodes.values()].filter(({ unmet }) => unmet === 0);
let free = Number(slots);

async function run(node) {
  free--;
  node.result = await ask(
    node.description,
    node.dependsOn.map((id) => nodes.get(id).result),
  );
  free++;
  ready.push(...node.dependants.filter((dependant) => --dependant.unmet === 0));
  fill();
}

function fill() {
  while (free > 0 && ready.length > 0) run(ready.shift());
}

fill();
