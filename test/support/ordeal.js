// One project with a bit of everything, for the suites that crash it: spawns, a retry, a side effect, a check, a review
// loop, a checkpoint, a cap, notifications, and a follow-up with questions. Its scripted team answers by the conversation alone, so a crash changes nothing.
import { createHash } from "node:crypto";
import { expect } from "vitest";
import { approve, ask, call, calls, exec, fail, planOf, requestChanges, spawn, times, write, YIELD } from "./model.js";
import { inStore } from "./store.js";
import { checkpoint, task } from "./world.js";

/** The last task's request does not fit under the first. */
export const CAPS = [100_000, 10_000_000];

export const PLAN = {
  project: "p",
  tasks: [
    task("lead"),
    task("pay"),
    task("code", ["lead"], { outputs: "code.txt", verify: "grep -q draft code.txt" }),
    task("review", ["code"], { agentId: "tester", reviews: "code" }),
    checkpoint("look", ["review", "pay"]),
    task("ship", ["look"], { description: `do ship ${"with care ".repeat(CAPS[0] / 10)}` }),
  ],
};

export const configFor = (webhook) => ({
  agents: { defaults: { subagents: { maxSpawnDepth: 2 } } },
  notifyPolicy: "all-tasks",
  channels: { webhook: { url: webhook.url } },
});

export const stepOf = ({ body: { messages } }) => {
  const opening = createHash("sha256").update(messages.find(({ role }) => role === "user").content);
  return `step-${opening.digest("hex").slice(0, 12)}-${messages.filter(({ role }) => role === "assistant").length}`;
};

const TEAM = {
  lead({ user, results }, step) {
    if (!results.join().includes("accepted"))
      return calls(...["north", "south"].map((name) => spawn(name, { task: `do ${name} for ${step}` })));
    return times(user, "Session: ") < 2 ? YIELD : "both have reported";
  },
  pay({ user, results }) {
    if (!user.includes("the bank is closed")) return fail("the bank is closed");
    if (results.join().includes("is paid")) return "paid";
    // Only a first try is blind. Whoever is told that an outcome is unknown looks before acting again.
    return exec(`${results.length === 0 ? "" : "test -s ledger.txt || "}echo 100 >> ledger.txt; echo it is paid`);
  },
  code({ user, results }) {
    const text = user.includes("needs polish") ? "polished draft" : "rough draft";
    if (results.at(-1)?.includes("Read it first")) return call("read", { path: "code.txt" });
    return results.join().includes("Wrote") ? text : write("code.txt", text);
  },
  review({ user, results }) {
    if (!user.includes("polished draft")) return requestChanges("code", "needs polish");
    return results.length === 0 ? call("read", { path: "code.txt" }) : approve();
  },
  planner: ({ results }) =>
    results.length === 0 ? ask("Which language?") : planOf([task("more", ["code"], { outputs: "more.txt" })]),
  more({ user, results }) {
    if (results.length === 0) return ask("Which tone?", "plain", "formal");
    const said = [...`${user} ${results}`.matchAll(/The user answers: (\w+)/g)].map(([, answer]) => answer).join(" ");
    if (results.at(-1).includes("Read it first")) return call("read", { path: "more.txt" });
    return results.join().includes("Wrote") ? said : write("more.txt", said);
  },
};

/** Each answer carries the name of its step, as its reasoning. */
export function team(request) {
  const step = stepOf(request);
  const answer =
    TEAM[request.tools.includes("submit_plan") ? "planner" : request.task]?.(request, step) ??
    `${request.task} is done`;
  return { ...(typeof answer === "string" ? { text: answer } : answer), reasoning: step };
}

/** A crash may have come before the store had its tables. */
export const rowsIn = (w, table) =>
  w.has(".muster/muster.db") && inStore(w, `select name from sqlite_master where name = '${table}'`).length > 0
    ? inStore(w, `select * from ${table}`)
    : [];

export const storedSteps = (w) =>
  rowsIn(w, "entries").flatMap(({ entry }) => /"(step-\w+-\d+)"/.exec(entry)?.[1] ?? []);

/** What the webhook has heard. A message that comes again under its id counts once. */
export function newsIn(posts) {
  const messages = new Map(posts.map(({ body }) => JSON.parse(body)).map((message) => [message.id, message]));
  return [...messages.values()].map(({ event, taskId, status }) => `${event} ${taskId ?? status}`).sort();
}

/** What holds at the end, whatever has happened on the way. */
export function expectDelivered(w, project, posts) {
  expect(project.status, project.finalMessage).toBe("completed");
  expect(Object.fromEntries(project.tasks.map(({ id, result }) => [id, result]))).toMatchObject({
    lead: "both have reported",
    pay: "paid",
    code: "polished draft",
    review: "approved",
    ship: "ship is done",
  });
  expect([w.read("dir/code.txt"), w.read("dir/ledger.txt")]).toEqual(["polished draft", "100\n"]);
  expect(JSON.parse(w.read(".muster/workspace/tasks/done/p.json")).status).toBe("completed");
  expect(inStore(w, "select id from runs where state <> 'ended' union select id from outbox")).toEqual([]);
  expect(w.model.requests.filter(({ isMalformed }) => isMalformed)).toEqual([]);
  const runs = inStore(w, "select task_id from runs order by task_id").map((run) => run.task_id ?? "final-check");
  expect(runs.sort().join(" ")).toBe("code code final-check lead lead lead pay pay review review ship");
  expect(newsIn(posts).filter((news) => news !== "report blocked")).toEqual([
    "awaits-approval look",
    ...["code", "code", "lead", "look", "pay", "review", "ship"].map((id) => `done ${id}`),
    "report completed",
  ]);
  const steps = storedSteps(w);
  expect(steps).toEqual([...new Set(steps)]);

  const heard = inStore(w, `select entry from entries where entry like '{"role":"user"%'`).map(({ entry }) => entry);
  const children = inStore(w, "select session_key as key from runs where kind like '%subagent%'");
  expect(children.map(({ key }) => times(heard.join(), `Session: ${key} (`))).toEqual([1, 1]);
}

export function expectFollowedUp(w, project, posts) {
  expect(project.finalMessage).toMatch(/^p is completed.*\nRound 2: [\s\S]*→ French\n.*\n +→ formal\n\n/);
  expect([w.read("dir/code.txt"), w.read("dir/more.txt")]).toEqual(["polished draft", "French formal"]);
  expect(inStore(w, "select id from runs where state <> 'ended' union select id from outbox")).toEqual([]);
  expect(inStore(w, "select id from runs where task_id = 'more' or kind like '%plan%'")).toHaveLength(2);
  expect(newsIn(posts).filter((news) => /more|completed/.test(news))).toEqual([
    "asks more",
    "done more",
    "report completed",
    "report completed",
  ]);
}
