import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { call, calls, exec, fail, never, pass, planOf, write } from "../support/model.js";
import { needsSandbox } from "../support/sandbox.js";
import { sendEvents } from "../support/server.js";
import { checkpoint, folder, task, world } from "../support/world.js";

beforeEach(needsSandbox);

/** A scripted call has 100 tokens in and 10 out, so it costs $0.002. */
const PRICED = { models: { providers: { test: { models: [{ id: "first", cost: { input: 10, output: 100 } }] } } } };

/** A suite outside the user's home. Each job is solved by an answer.txt that says "right". */
function suiteOf(jobs) {
  const suite = folder();
  for (const [name, fields] of Object.entries(jobs)) {
    suite.write(`jobs/${name}/job.yaml`, { request: `answer ${name}`, check: 'sh "$CHECK/check.sh"', ...fields });
    suite.write(`jobs/${name}/check/check.sh`, "grep -q right answer.txt # HIDDEN");
  }
  return { ...suite, dir: suite.at("jobs") };
}

const isPlanner = ({ tools }) => tools.includes("submit_plan");
const answering = (text) => (request) =>
  request.results.length > 0 || request.task === "last-review" ? pass(request, "done") : write("answer.txt", text);
const figuresIn = ({ figures }) => Object.fromEntries(figures.map((one) => [one.arm, one]));

test("the arms take turns, each is judged by the hidden check, and the user's store and MCP servers are left alone", async () => {
  const suite = suiteOf({ easy: {}, hard: {} });
  const w = await world((request) => {
    if (!isPlanner(request)) return answering(request.user.includes("answer easy") ? "right" : "wrong")(request);
    return planOf([task("a", [], { verify: ["grep -q . answer.txt"] })]);
  });
  const mcp = { servers: { notes: { command: "touch", args: [w.at("started")] } } };
  w.configure({ ...PRICED, mcp, store: { url: w.model.url.replace("http", "postgres") } });
  const running = w.muster("eval", suite.dir, "--arm", "solo,team", "--json");
  const report = await running.exits(0);

  expect(running.stderr).toMatch(/at most \$4 and 8,000,000 tokens[\s\S]*\[1\/4\]/);
  expect(report.trials.map(({ job, arm, solved, claim }) => `${job} ${arm} ${solved} ${claim}`)).toEqual([
    "easy solo true unverified",
    "easy team true verified",
    "hard team false verified",
    "hard solo false unverified",
  ]);
  const spent = (count) => ({ inputTokens: 100 * count, costUsd: expect.closeTo(0.002 * count, 6) });
  expect(figuresIn(report)).toMatchObject({
    solo: { share: 0.5, usage: spent(4), perSolved: spent(4), verified: 0, wronglyVerified: 0 },
    team: { share: 0.5, usage: spent(6), perSolved: spent(6), verified: 2, wronglyVerified: 1 },
  });
  expect(w.model.requests).toHaveLength(10);
  expect(fs.readFileSync(report.page, "utf8")).toContain("<td>1 of 2</td>");
  expect([".muster/muster.db", ".muster/workspace/tasks/done", "started"].filter(w.has)).toEqual([]);
});

test("checked is held to one agent, in a follow-up too, and forms no team when its check fails", async () => {
  const suite = suiteOf({ a: { followUps: ["once more"] } });
  const plans = [
    planOf([task("a"), task("b")]),
    planOf([task("a", [], { outputs: ["never.txt"], onFailure: "replan" })]),
    planOf([task("b"), task("c")]),
    planOf([task("b")], { retires: ["a"] }),
  ];
  const w = await world((request) => {
    if (isPlanner(request)) return plans.shift();
    return request.task === "a" ? "done" : answering("right")(request);
  });
  const { trials } = await w.muster("eval", suite.dir, "--arm", "checked", "--json").exits(0);
  const planning = w.model.requests.filter(isPlanner);
  const refusal = expect.stringContaining("exactly one task");
  expect(planning[0].system).toContain("there is no team");
  const offered = planning[0].body.tools.find((tool) => tool.function.name === "submit_plan").function.parameters;
  expect(offered.properties.tasks.maxItems).toBe(1);
  expect(offered.properties.tasks.items.properties).not.toHaveProperty("dependsOn");
  expect(planning.map(({ results }) => results)).toEqual([[], [refusal], [], [refusal]]);
  expect(planning[2].user).toContain("once more");
  expect(w.model.last("last-review").user).toContain("once more");
  expect(trials[0]).toMatchObject({
    solved: true,
    wasTeam: false,
    usage: { inputTokens: 100 * w.model.requests.length, costUsd: null },
  });
});

test("a team's checkpoint is approved, and its branch is what is checked", async () => {
  const suite = suiteOf({ a: { check: "test -f a.txt -a -f b.txt -a -f c.txt -a -f start.txt" } });
  suite.write("jobs/a/files/start.txt", "");
  const plan = planOf([task("a"), task("b"), checkpoint("look", ["a", "b"]), task("c", ["look"])]);
  const w = await world((request) => {
    if (isPlanner(request)) return plan;
    return request.results.length > 0 ? "done" : write(`${request.task}.txt`, "");
  });
  const [trial] = (await w.muster("eval", suite.dir, "--arm", "team", "--json").exits(0)).trials;
  expect(trial).toMatchObject({ solved: true, wasTeam: true });
  expect(fs.existsSync(`${trial.folder}/work/a.txt`)).toBe(false);
});

test("no agent reads the check, the solution, the suite's repository or another trial, whatever the config allows", async () => {
  const suite = suiteOf({ a: {} });
  suite.write("jobs/a/solution/answer.txt", "right HIDDEN");
  suite.write("open.txt", "OPEN");
  execFileSync("sh", ["-c", "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm jobs"], {
    cwd: suite.root,
  });
  const closed = [suite.at("jobs/a/check/check.sh"), suite.at("jobs/a/solution/answer.txt"), "../../1/work/note.txt"];
  const reads = closed.map((path, index) => call("read", { path }, `r${index}`).calls[0]);
  const command = `cat ${suite.at("open.txt")} ${closed.join(" ")}; git -C ${suite.root} show HEAD`;
  const answers = [write("note.txt", "HIDDEN"), "done", calls(...reads, ...exec(command).calls), "done"];
  const w = await world(() => answers.shift(), {
    agents: { defaults: { sandbox: { mode: "off", allowRead: [suite.root, suite.dir, "~"] } } },
  });
  await w.muster("eval", suite.dir, "--arm", "solo", "--repeat", "2").exits(0);
  const closedToAgents = expect.stringContaining("closed to agents");
  expect(w.results()).toEqual([closedToAgents, closedToAgents, closedToAgents, expect.stringContaining("OPEN")]);
  expect(w.results().join()).not.toContain("HIDDEN");
});

test("after a kill the same command resumes the trial in flight, with its pages, and pays for nothing twice", async () => {
  const suite = suiteOf({ a: {}, b: { request: "Look at {{pages}}/fact.html", followUps: ["Save it"] } });
  suite.write("jobs/b/pages/fact.html", "<p>right</p>");
  let isHanging = true;
  const w = await world((request) => {
    const { user, results } = request;
    if (!user.includes("Save it")) return user.includes("answer a") ? fail("no") : "seen";
    if (isHanging) return never();
    return (
      [call("web_fetch", { url: /http\S+/.exec(user)[0] }), write("answer.txt", results[0])][results.length] ?? "done"
    );
  });
  // The call that is lost has reserved all of this cap.
  w.configure(PRICED);
  const args = ["eval", suite.dir, "--arm", "solo", "--max-cost", "0.5", "--json"];
  const first = w.muster(...args);
  await w.asked(3);
  expect((await w.muster(...args).exits(2)).stderr).toContain("Another process");
  await first.kill();
  isHanging = false;
  const { trials } = await w.muster(...args).exits(0);
  expect(trials).toMatchObject([
    { solved: false, claim: "unfinished", usage: { inputTokens: 100 } },
    { solved: true, usage: { inputTokens: 400 } },
  ]);
  expect(w.model.requests).toHaveLength(6);
});

test("a model with no known price does not lift the dollar cap of another", async () => {
  const suite = suiteOf({ a: {} });
  const w = await world((request) =>
    request.results.length > 0 ? "done" : { ...write("answer.txt", "right"), usage: [150_000, 10] },
  );
  w.configure({
    models: { providers: { test: { models: [...PRICED.models.providers.test.models, { id: "second" }] } } },
  });
  const running = w.muster("eval", suite.dir, "--arm", "solo", "--model", "test/first,test/second", "--json");
  const { trials } = await running.exits(0);
  expect(running.stderr).toMatch(/at most \$1 and 4,000,000 tokens.*\n.*leave out test\/second/);
  expect(trials.map(({ model, claim }) => `${model} ${claim}`)).toEqual([
    "test/first capped",
    "test/second unverified",
  ]);
});

test("a wrong key stops the evaluation and fails no arm, and no fallback model stands in", async () => {
  const suite = suiteOf({ a: {} });
  const refused = { status: 401, message: "Incorrect API key" };
  const answers = [refused, planOf([task("a")]), refused, write("answer.txt", "right"), "done"];
  const w = await world(() => answers.shift(), {
    language: "zh",
    agents: { defaults: { model: { primary: "test/first", fallbacks: ["test/second"] } } },
  });
  const evaluate = (code) => w.muster("eval", suite.dir, "--arm", "team").exits(code);
  for (const _ of ["the planner", "the task"])
    expect(await evaluate(1)).toMatchObject({
      stdout: "",
      stderr: expect.stringMatching(/Incorrect API key[\s\S]*评测已停止/),
    });
  expect((await evaluate(0)).stdout).toMatch(/解决率 +100% \(1\/1\)/);
  expect(new Set(w.model.requests.map(({ model }) => model))).toEqual(new Set(["first"]));
});

test("one cap holds for all the rounds of a trial", async () => {
  const suite = suiteOf({ a: { followUps: ["more", "still more"] } });
  const w = await world((request) => ({
    ...(isPlanner(request) && planOf([task("a")])),
    text: "done",
    usage: [49_000, 10],
  }));
  const report = await w.muster("eval", suite.dir, "--arm", "solo,team", "--max-tokens", "100k", "--json").exits(0);
  const stopped = { capped: 1, usage: { inputTokens: 98_000 } };
  expect(figuresIn(report)).toMatchObject({ solo: stopped, team: stopped });
});

test("a follow-up that got no plan is told to the planner of the next", async () => {
  const suite = suiteOf({ a: { followUps: ["in capitals", "with a full stop"] } });
  const w = await world((request) => {
    if (!isPlanner(request)) return "done";
    if (request.user.includes("with a full stop")) return planOf([task("b")]);
    return planOf(request.user.includes("in capitals") ? [task("loop", ["loop"])] : [task("a")]);
  });
  await w.muster("eval", suite.dir, "--arm", "team").exits(0);
  expect(w.model.requests.findLast(isPlanner).user).toMatch(/with a full stop[\s\S]*1\. in capitals/);
});

test("an answer that the provider has cut off does not use up the cap", async () => {
  const cutOff = {
    raw(response) {
      sendEvents(response, [{ choices: [{ delta: { content: "I will" } }] }]);
      response.end();
    },
  };
  const answers = [cutOff, write("answer.txt", "right"), "done"];
  const w = await world(() => answers.shift());
  // The first call reserves all of this cap.
  w.configure(PRICED);
  const args = ["eval", suiteOf({ a: {} }).dir, "--arm", "solo", "--max-cost", "0.5", "--json"];
  expect((await w.muster(...args).exits(0)).trials).toMatchObject([{ solved: true, claim: "unverified" }]);
});

test("broken jobs, an outside agent and a missing sandbox are refused before anything is spent", async () => {
  const suite = suiteOf({ free: { check: "true" }, unsolved: { check: "echo no luck; false" } });
  suite.write("jobs/unsolved/solution/answer.txt", "right");
  const w = await world();
  const refusal = async () => (await w.muster("eval", suite.dir).exits(2)).stderr;
  expect(await refusal()).toMatch(/free: its check passes on the starting[\s\S]*unsolved: .*its solution.\s+no luck/);
  w.env.PATH = w.at("dir");
  if (process.platform === "linux") expect(await refusal()).toContain("needs the sandbox");
  w.configure({ agents: { entries: { coder: { runtime: { type: "acp", command: "true" } } } } });
  expect(await refusal()).toContain("coder runs on an outside agent");
  expect(w.model.requests).toEqual([]);
});
