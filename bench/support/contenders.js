// Runs one graph in a new process and a new home, and gives what the scripted model and the system saw of it.
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { BIN, DONE, inBench, stage } from "./stage.js";

export const CONTENDERS = {
  Muster: (file, slots) => [BIN, "run", "--plan", file, "--concurrency", slots],
  LangGraph: (file, slots) => [inBench("peers/langgraph.js"), file, slots],
  "bare loop": (file, slots) => [inBench("peers/bare.js"), file, slots],
};

async function takeTheTime(body) {
  const ms = Number(/This takes (\d+) ms/.exec(body)[1]);
  if (ms > 0) await sleep(ms);
  return DONE;
}

/** With PROFILE set to a folder, Muster writes a CPU profile there. */
export async function race(name, tasks, slots, { script, config = {} } = {}) {
  const { calls, node, write, close } = await stage(script ?? takeTheTime);
  try {
    write(".muster/muster.json", config);
    const { PROFILE } = process.env;
    const profiling = PROFILE && name === "Muster" ? ["--cpu-prof", `--cpu-prof-dir=${PROFILE}`] : [];
    const args = CONTENDERS[name](write("plan.json", { tasks }), String(slots));
    const startedAt = performance.now();
    const streams = ["ignore", "ignore", "pipe", "pipe"];
    const child = node([...profiling, "--require", inBench("support/usage.cjs"), ...args], streams);
    const [code, errors, usage] = await Promise.all([child.exited, text(child.stderr), json(child.stdio[3])]);
    if (code !== 0 || calls.length < tasks.length) throw new Error(`${name} has failed: ${errors.slice(-2000)}`);
    const firstAt = calls.reduce((first, { askedAt }) => Math.min(first, askedAt), Number.POSITIVE_INFINITY);
    return {
      calls,
      startMs: firstAt - startedAt,
      workMs: calls.at(-1).answeredAt - firstAt,
      cpuMs: (usage.userCPUTime + usage.systemCPUTime) / 1000,
      megabytes: usage.maxRSS / 1024,
    };
  } finally {
    await close();
  }
}
