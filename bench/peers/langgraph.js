// A node for each task, with the SQLite checkpointer at its defaults. The nodes call `fetch` themselves, which is quicker
// than a chat model's class, and the reducer copies nothing.
import fs from "node:fs";
import path from "node:path";
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ask } from "./ask.js";

const [file, slots] = process.argv.slice(2);
const { tasks } = JSON.parse(fs.readFileSync(file, "utf8"));
const results = Annotation({ reducer: Object.assign, default: () => ({}) });
const graph = new StateGraph(Annotation.Root({ results }));
for (const { id, description, dependsOn } of tasks) {
  graph.addNode(id, async (state) => {
    const inputs = dependsOn.map((other) => state.results[other]);
    return { results: { [id]: await ask(description, inputs) } };
  });
}
for (const { id, dependsOn } of tasks) graph.addEdge(dependsOn.length > 1 ? dependsOn : (dependsOn[0] ?? START), id);

const checkpointer = SqliteSaver.fromConnString(path.join(process.env.HOME, "checkpoints.db"));
await graph
  .compile({ checkpointer })
  .invoke({}, { configurable: { thread_id: "1" }, maxConcurrency: Number(slots), recursionLimit: tasks.length + 1 });
