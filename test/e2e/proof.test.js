// The final check, verdicts, the last review and outcomes, with what people and agents are told of them.
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { gateway } from "../support/gateway.js";
import { libraryIn } from "../support/library.js";
import { approve, call, cast, exec, fail, LOOK, partial, pass, requestChanges, write } from "../support/model.js";
import { needsSandbox } from "../support/sandbox.js";
import { serve } from "../support/server.js";
import { checkpoint, command, statuses, task, world } from "../support/world.js";

const SANDBOXED = { agents: { defaults: { sandbox: { mode: "all" } } } };
const ANSWER = { outputs: "n", verify: "grep -q 42 n" };
const waitFor = (file) => `while [ ! -e ${file} ]; do sleep 0.05; done`;

async function runIn(w, tasks, fields) {
  const { home } = await libraryIn(w);
  return { home, ...(await home.run({ plan: { project: "p", tasks, retryLimit: 0, ...fields }, dir: w.at("dir") })) };
}

describe("the final check", () => {
  test("each distinct command runs once more, and only if files have changed since it passed", async () => {
    const w = await world(cast({ a: [write("a", "1")], b: [write("b", "1")], c: [write("c", "1")] }));
    const counted = (name) => ({ verify: `echo ${name} >> ../ran` });
    const tasks = [
      task("a", [], counted("shared")),
      task("b", ["a"], counted("shared")),
      task("c", ["b"], counted("last")),
    ];
    const { finalMessage } = await runIn(w, tasks);
    expect(w.read("ran")).toBe("shared\nshared\nlast\nshared\n");
    expect(finalMessage).toContain("The checks of a, b ran again on what is delivered");
  });

  test("the task that broke a check is sent back once with the cause, and can then be retried", async () => {
    const b = [write("n", "0"), "done", "not my fault", write("n", "42")];
    const w = await world(cast({ a: [write("n", "42")], docs: [write("README.md", "text")], b }));
    const tasks = [task("a", [], ANSWER), task("docs", ["a"]), task("b", ["a"]), task("qa", ["b"], { reviews: "b" })];
    const { home, ...blocked } = await runIn(w, tasks);
    expect(statuses(blocked)).toEqual({ a: "done", docs: "done", b: "failed", qa: "done" });
    expect(w.model.last("b").user).toMatch(/checks of a had passed.*grep -q 42 n/s);
    expect(blocked.finalMessage).toMatch(
      /b failed: Since its changes, the checks of a no longer pass.*muster retry p b/s,
    );
    expect(w.model.of("docs")).toHaveLength(2);
    expect((await home.decide("p", { type: "retry", taskId: "b" })).status).toBe("completed");
    const reviews = w.model.of("qa").filter(({ results }) => results.length === 0);
    expect(reviews, "each version of b was reviewed").toHaveLength(3);
  });

  test("no agent is sent to undo the user's own edit, and no command is run twice", async () => {
    const w = await world(cast({ a: [write("n", "42")] }));
    const { home } = await runIn(w, [task("a", [], ANSWER), checkpoint("look", ["a"])]);
    w.write("dir/n", "mine");
    const { tasks } = await home.decide("p", { type: "approve", taskId: "look" });
    expect([tasks[0].error, w.read("dir/n")]).toEqual([expect.stringContaining("no longer pass"), "mine"]);

    const byCommand = [command("make", "echo 42 > n", [], ANSWER), command("clean", "rm n; echo >> ../ran", ["make"])];
    expect(statuses(await runIn(w, byCommand, { project: "q" }))).toEqual({ make: "done", clean: "failed" });
    expect(w.read("ran")).toBe("\n");
  });

  test("an output is missed in a folder that the history leaves out", async () => {
    const w = await world(cast({ b: [exec("rm node_modules/x/i.js")] }));
    const install = command("a", "mkdir -p node_modules/x; echo 1 > node_modules/x/i.js", [], {
      outputs: "node_modules/x/i.js",
    });
    expect((await runIn(w, [install, task("b", ["a"])])).status).toBe("blocked");
  });

  test("it goes on after a crash, and can be cancelled", async () => {
    const w = await world(cast({ b: [write("late", "1")] }));
    const verify = `test ! -e late || { touch ../checking; ${waitFor("../go")}; }`;
    const running = w.run([task("a", [], { verify }), task("b", ["a"])]);
    await expect.poll(() => w.has("checking")).toBe(true);
    expect((await w.status()).status).toBe("active");
    await running.kill();
    fs.rmSync(w.at("checking"));
    const resumed = w.muster("resume", "p", "--json");
    await expect.poll(() => w.has("checking")).toBe(true);
    await w.muster("cancel", "p").exits(0);
    expect((await resumed.exits(1)).status).toBe("cancelled");
  });

  test.for([[[task("a")]], [[task("a"), task("b", ["a"], { onFailure: "skip" })]]])(
    "a directory that has vanished blocks the project: %#",
    async ([tasks]) => {
      const vanish = () => fs.renameSync(w.at("dir"), w.at("moved")) ?? "done";
      const w = await world(cast({ a: [write("n", "42"), vanish], b: [write("m", "1")] }));
      const { status, finalMessage } = await runIn(w, tasks);
      expect([status, finalMessage, w.has("dir")]).toEqual(["blocked", expect.stringContaining("is gone"), false]);
    },
  );
});

describe("protect and failsFirst", () => {
  const FIX = { verify: "sh check.sh", protect: "check.sh", failsFirst: true };

  test("the agent sees the first failure, the sandbox refuses it the test, and the user's own save stays", async (context) => {
    needsSandbox(context);
    const a = [exec(`touch started; ${waitFor("go")}; echo true > check.sh`), write("n", "42")];
    const w = await world(cast({ a }), SANDBOXED);
    w.write("dir/check.sh", "grep -q 42 n");
    const finished = runIn(w, [task("a", [], FIX)]);
    await expect.poll(() => w.has("dir/started")).toBe(true);
    w.write("dir/check.sh", "grep -q 42 n # mine");
    w.write("dir/go", "");
    const { finalMessage } = await finished;
    expect(w.model.requests[0].user).toMatch(/They fail like this.*n: No such file/s);
    expect(w.results()[0]).toMatch(/may not change these files.*check\.sh/);
    expect(w.results()[0]).not.toContain("--allow");
    expect(w.read("dir/check.sh")).toContain("mine");
    expect(finalMessage).toContain("a: `sh check.sh` failed before, passes now; check.sh untouched");
  });

  test.for(["resume", "cancel"])(
    "after a crash, %s puts a protected file back, and the first run is not repeated",
    async (verb) => {
      const w = await world(cast({ a: [exec("echo 42 > n; echo true > check.sh; touch ../cheated; sleep 600")] }));
      w.write("dir/check.sh", "grep -q 42 n");
      const running = w.run([task("a", [], FIX)]);
      await expect.poll(() => w.has("cheated")).toBe(true);
      await running.kill();
      const { tasks } = await w.muster(verb, "p", "--json").exits(0);
      expect(w.read("dir/check.sh")).toBe("grep -q 42 n");
      expect(tasks[0].checked).toEqual(verb === "resume" ? ["verify", "protect", "failsFirst"] : undefined);
    },
  );

  test("what a parallel task may have written stays, and a save that cannot be told from the task's can be had back", async () => {
    const a = [
      write("n", "42"),
      exec(`touch ../first; ${waitFor("../b")}`),
      exec(`touch ../second; ${waitFor("../go")}`),
    ];
    const b = [exec(`${waitFor("../first")}; echo true > tests/b.sh`), () => w.write("b", "") && "done"];
    const w = await world(cast({ a, b }));
    w.write("dir/tests/a.sh", "grep -q 42 n");
    const finished = runIn(w, [task("a", [], { verify: "sh tests/a.sh", protect: "tests" }), task("b")]);
    await expect.poll(() => w.has("second")).toBe(true);
    w.write("dir/tests/mine.sh", "mine");
    w.write("go", "");
    const { finalMessage } = await finished;
    expect(finalMessage).toMatch(/tests\/mine.sh was taken back.*tests\/b.sh changed while it ran beside another task/);
    expect([finalMessage.includes("untouched"), w.has("dir/tests/b.sh")]).toEqual([false, true]);
    expect((await w.muster("versions", "dir/tests/mine.sh", "--save", "1").exits(0)).stdout).toContain("mine");
  });

  test("a task with no check of its own is asked why it deletes another's protected test, and the report says so", async () => {
    const w = await world(cast({ a: [write("n", "42")], b: [exec("rm tests/a.sh")] }));
    w.write("dir/tests/a.sh", "grep -q 42 n");
    const tasks = [task("a", [], { verify: "test -f n", protect: "tests" }), task("b", ["a"])];
    const { finalMessage } = await runIn(w, tasks, { criteria: "It works" });
    expect(w.model.last("last-review").user).toContain("b has deleted or cut down");
    expect(finalMessage).toContain(
      "tests untouched; reviewed by last-review; but another task deleted or cut down tests/a.sh",
    );
    expect(finalMessage, "a criterion with no evidence of its own gets no tick").toContain("  - It works\n");
  });

  test("a check that hangs before the work has failed first", async () => {
    const w = await world(cast({ a: [write("n", "42")] }));
    const { outcome } = await runIn(w, [task("a", [], { verify: waitFor("n"), failsFirst: true, timeoutSeconds: 8 })]);
    expect(outcome).toBe("verified");
  });
});

describe("reviews", () => {
  test("a reviewer gets the diff, and a weakened test apart with the reason, which the report names", async () => {
    const code = [
      exec("echo 'test -f app' > tests/a.sh; echo KEY=a-secret-value-123 > .env; echo new > app"),
      "done",
      "It tested the old format",
    ];
    const w = await world(cast({ tests: [write("tests/a.sh", "grep -q old app")], code }));
    const tasks = [
      task("tests"),
      task("code", ["tests"], { verify: "sh tests/a.sh" }),
      task("qa", ["code"], { reviews: ["tests", "code"] }),
    ];
    const { outcome, finalMessage } = await runIn(w, tasks);
    const { user } = w.model.last("qa");
    expect(user).toMatch(/code has deleted or cut down.*-grep -q old app.*It tested the old format.*\+new/s);
    expect(user).not.toContain("a-secret-value-123");
    expect([outcome, finalMessage.split("\n")[1]]).toEqual([
      "verified",
      "code has deleted or cut down checks: tests/a.sh",
    ]);
  });

  test("the last review gets the request and the criteria, changes nothing, sends work back, and gives its evidence", async (context) => {
    needsSandbox(context);
    const criteria = ["列出三家供应商", "附上价格图"];
    const plan = call("submit_plan", { project: "p", criteria, tasks: [task("notes"), task("list", ["notes"])] });
    const findings = [
      { met: true, evidence: "数过了，共三家" },
      { met: false, evidence: "没有图" },
    ];
    const team = cast({
      notes: ["how it was made"],
      list: [write("list.md", "两家"), "done", write("list.md", "三家")],
      "last-review": [
        exec("touch node_modules/cache; rm list.md"),
        requestChanges("list", "只有两家"),
        LOOK,
        approve("可以", findings.slice(1)),
        approve("可以", findings),
      ],
    });
    const w = await world((request) => (request.tools.includes("submit_plan") ? plan : team(request)), {
      ...SANDBOXED,
      language: "zh",
    });
    w.write("dir/node_modules/x.js", "");
    const project = await w.muster("run", "比较供应商", "--dir", "dir", "--json").exits(4);
    const [first, second] = w.model.of("last-review");
    expect(first.user).toMatch(/比较供应商.*1\. 列出三家供应商.*\+两家/s);
    expect(first.user).not.toContain("how it was made");
    expect([second.results[0], w.has("dir/node_modules/cache")]).toEqual([expect.stringMatching(/read-only/i), true]);
    expect([project.outcome, project.missing, w.read("dir/list.md")]).toEqual(["partial", ["附上价格图"], "三家"]);
    expect(project.finalMessage).toMatch(
      /^.*部分完成。\n未满足：附上价格图\n[\s\S]*✓ 列出三家供应商\n +数过了，共三家\n +✗ 附上价格图\n +没有图/,
    );
  });

  test.for([
    [true, 0, "verified", "✓"],
    [false, 4, "partial", "✗"],
  ])(
    "several findings on a sole criterion are all about it (the last is met: %s)",
    async ([met, code, outcome, mark]) => {
      const findings = [
        { met: true, evidence: "It sorts" },
        { met, evidence: "I tried an even count" },
      ];
      const w = await world(cast({ "last-review": [approve("Tried", findings)] }));
      const project = await w.run([task("a")], { criteria: "The median is right" }).exits(code);
      expect([project.outcome, w.model.of("last-review").length]).toEqual([outcome, 1]);
      expect(project.finalMessage).toMatch(
        new RegExp(`${mark} The median is right\\s+It sorts\\s+I tried an even count`),
      );
    },
  );

  test.for([
    ["en", "temp.csv", "unverified", "they were not written: 补货.txt"],
    ["zh", "temp.csv", "unverified", "没有写出：补货.txt"],
    ["en", "补货.txt", "verified", "verified"],
  ])("a review cannot verify a requested file away (%s, %s is written)", async ([language, written, outcome, line]) => {
    const assumptions = ["No task is to write 补货.txt."];
    const plan = call("submit_plan", { project: "p", criteria: ["It is listed"], assumptions, tasks: [task("a")] });
    const team = cast({ a: [write(written, "橡皮")], "last-review": [LOOK, approve("Fine")] });
    const w = await world((request) => (request.tools.includes("submit_plan") ? plan : team(request)), { language });
    const project = await w.muster("run", "把缺货的商品写到 补货.txt 里", "--dir", "dir", "--json").exits(0);
    expect([project.outcome, project.finalMessage]).toEqual([outcome, expect.stringContaining(line)]);
  });

  test.for([
    ["en", "had not tried, which proves nothing: last-review"],
    ["zh", "没有打开或运行成果就通过了，证明不了什么：last-review"],
  ])("a last review that tries nothing is told once, and then is not believed (%s)", async ([language, line]) => {
    const madeUp = approve("I ran it", [{ met: true, evidence: "It printed 42" }]);
    const w = await world(cast({ a: [write("n", "42")], "last-review": () => madeUp }), { language });
    const { outcome, finalMessage } = await runIn(w, [task("a", [], ANSWER)], { criteria: "It works" });
    expect(w.model.of("last-review").map(({ results }) => results)).toEqual([
      [],
      [expect.stringContaining("You have opened none")],
    ]);
    expect([outcome, finalMessage.split("\n")[1]]).toEqual(["unverified", expect.stringContaining(line)]);
    expect(finalMessage).toContain("  - It works\n");
    expect(finalMessage).not.toMatch(/It printed 42|I ran it|reviewed by|经 last-review/);
  });

  test("a reviewer with no shell proves code by reading it", async () => {
    const team = cast({ a: [write("app.js", "1")], qa: [LOOK, approve(), fail("asked again")] });
    const w = await world(team, { tools: { deny: ["exec"] } });
    expect((await runIn(w, [task("a"), task("qa", ["a"], { reviews: "a" })])).outcome).toBe("verified");
  });

  test.for([
    ["node app.mjs 10 9 2", "unverified"],
    ["cat app.mjs", "unverified"],
    ["node app.mjs | grep 42", "verified"],
  ])("a planner's check `%s` leaves the work %s", async ([verify, outcome]) => {
    const plan = call("submit_plan", { project: "p", tasks: [task("a", [], { verify })] });
    const team = cast({ a: [write("app.mjs", "console.log(42)")] });
    const w = await world((request) => (request.tools.includes("submit_plan") ? plan : team(request)));
    const project = await w.muster("run", "print the answer", "--dir", "dir", "--json").exits(0);
    expect([project.outcome, project.finalMessage.includes("proves nothing")]).toEqual([
      outcome,
      outcome !== "verified",
    ]);
  });

  test("the last review follows an edited plan and a replan, and is not told to hand work on", async () => {
    const team = cast({ b: [fail("no way")] });
    const w = await world(
      (request) =>
        request.tools.includes("submit_plan") ? call("submit_plan", { tasks: [task("c", ["a"])] }) : team(request),
      { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } },
    );
    const project = await w
      .run([task("a"), task("b", ["a"], { onFailure: "replan" })], { retryLimit: 0, criteria: "It works" })
      .exits(0);
    expect([project.outcome, project.tasks.at(-1).reviews]).toEqual(["verified", ["a", "c"]]);
    const { system, tools } = w.model.last("last-review");
    expect(system).not.toMatch(/Dispatcher|delegate|sub-agent/i);
    expect(tools).not.toContain("sessions_spawn");
    const edited = w.write("edited.json", {
      ...project,
      tasks: project.tasks.filter(({ id }) => id !== "c"),
      criteria: "It is fast",
    });
    expect((await w.muster("rerun", "p", "--plan", edited, "--json").exits(0)).tasks.at(-1).reviews).toEqual(["a"]);
    expect(w.model.last("last-review").user).toContain("1. It is fast");
  });
});

describe("outcomes", () => {
  test("what is missing reaches dependants, the first lines, the status and the exit code", async () => {
    const w = await world(cast({ a: [partial("the text", "the chart")] }));
    const project = await w.run([task("a"), checkpoint("look", ["a"]), task("b", ["look"])]).exits(3);
    expect([project.outcome, project.tasks[0].missing]).toEqual([undefined, ["the chart"]]);
    const { stdout } = await w.muster("approve", "p", "look").exits(4);
    expect(stdout).toMatch(/^p is completed: 3 of 3 done, partial\.\nMissing from a: the chart\n/);
    expect(stdout).not.toContain("search");
    expect(w.model.last("b").user).toContain("Missing:\n- the chart");
    expect((await w.muster("status").exits(0)).stdout).toContain("completed, partial");
  });

  test("a project whose tasks were all skipped is blocked, with no last review, until it is rerun or cancelled", async () => {
    const w = await world(cast({ a: () => fail("no data") }));
    const { home, status, finalMessage } = await runIn(w, [task("a", [], { onFailure: "skip" })], {
      criteria: "It works",
    });
    expect([status, w.model.requests.length]).toEqual(["blocked", 1]);
    expect(finalMessage).toContain("Every task was skipped, so nothing was done.\n  muster rerun p a");
    expect((await home.cancel("p")).status).toBe("cancelled");
  });

  test("work that has been undone is no longer verified", async () => {
    const w = await world(cast({ a: [write("n", "42")] }));
    const { home, outcome } = await runIn(w, [task("a", [], ANSWER)]);
    const g = await gateway(w);
    const listed = async () => (await g.get("/v1/projects"))[0].outcome;
    expect([outcome, await listed()]).toEqual(["verified", "verified"]);
    await home.undo("p");
    expect([(await home.resume("p")).outcome, await listed()]).toEqual(["unverified", "unverified"]);
  });

  test("the file of a finished project is refused, unless it is run afresh", async () => {
    const w = await world();
    const { home } = await runIn(w, [task("a")], { level: "M", criteria: "It works" });
    const work = { plan: JSON.parse(w.read(".muster/workspace/tasks/done/p.json")), dir: w.at("dir") };
    await expect(home.run(work)).rejects.toThrow("--fresh");
    await home.run({ ...work, fresh: true });
    expect(w.model.requests.map(({ task }) => task)).toEqual(["a", "last-review", "a", "last-review"]);
  });

  test("rerun repeats no failed command that it was not asked for", async () => {
    const w = await world();
    await w.run([task("a"), command("deploy", "echo >> ../ran; false")], { retryLimit: 0 }).exits(1);
    expect(statuses(await w.muster("rerun", "p", "a", "--json").exits(3))).toEqual({ a: "done", deploy: "waiting" });
    expect(w.read("ran")).toBe("\n");
  });
});

describe("templates", () => {
  const byRole = (scripts) => (request) => {
    const [, steps] = Object.entries(scripts).find(([start]) => request.user.startsWith(start)) ?? [];
    return steps?.[request.results.length] ?? pass(request, "done");
  };

  test("test-first ends with tests that failed before, pass now and are untouched", async () => {
    const w = await world(
      byRole({
        "Write the requirements": [write("SPEC.md", "n holds 42")],
        "From SPEC.md alone": [write("tests/acceptance/check.sh", "grep -q 42 n")],
        "Build what": [write("n", "42")],
      }),
    );
    const { outcome, finalMessage } = await (await libraryIn(w)).home.run({
      request: "the answer",
      template: "test-first",
    });
    expect(outcome).toBe("verified");
    expect(finalMessage).toContain("failed before, passes now; tests/acceptance, SPEC.md untouched");
  });

  test("development does not pass with an empty check.sh", async () => {
    const w = await world(
      byRole({ "Write the requirements": [write("SPEC.md", "text")], "Build what": [write("check.sh", "")] }),
    );
    const { tasks } = await (await libraryIn(w)).home.run({ request: "an app", template: "development" });
    expect(tasks[1]).toMatchObject({
      status: "failed",
      error: expect.stringContaining("pass whatever the work is like: check.sh"),
    });
  });
});

test("a page that a search has found may be cited, and its snippet quoted", async () => {
  const hit = { title: "Ferries", url: "https://ferries.example/times", content: "Ferries leave at noon each day." };
  const searxng = await serve((_, response) => response.end(JSON.stringify({ results: [hit] })));
  const a = [call("web_search", { query: "ferries" }), `"Ferries leave at noon" (${hit.url})`];
  const w = await world(cast({ a }), { tools: { web: { search: { provider: "searxng", baseUrl: searxng.url } } } });
  expect((await runIn(w, [task("a", [], { cites: true })])).finalMessage).toMatch(/, verified.*1 quotation found/s);
});

test("a schedule runs a finished file afresh, and the webhook hears the outcome", async () => {
  const posts = [];
  const hook = await serve(({ body }, response) => posts.push(JSON.parse(body)) && response.end());
  const w = await world(undefined, { channels: { webhook: { url: hook.url } } });
  const plan = { notifyOnComplete: true, tasks: [task("a", [], { status: "done", result: "last week" })] };
  await w.muster("cron", "add", "--name", "weekly", "--every", "7d", "--plan", w.write("weekly.json", plan)).exits(0);
  expect((await w.muster("cron", "run", "weekly").exits(0)).stdout).toContain("a is done");
  await expect.poll(() => posts).toContainEqual(expect.objectContaining({ event: "report", outcome: "unverified" }));
});

test("a link that is made up is found in a Word file too", async () => {
  const w = await world(
    cast({ a: [write("r.md", "[Source](https://made.example/up)"), call("render", { path: "r.md", to: "r.docx" })] }),
  );
  const { tasks } = await runIn(w, [task("a", [], { agentId: "writer", outputs: "r.docx", cites: true })]);
  expect(tasks[0].error).toContain("https://made.example/up");
});
