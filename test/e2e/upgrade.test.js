// The old release leaves work in every state and crashes. Today's build finishes it, through its commands and HTTP only.
//
// A state is a function that has the old release reach it, and returns the checks that follow the upgrade. Each state
// scripts every model call that it may cause, so a step that is asked for twice fails `expectNoStepRepeated`.
import { expect, test, vi } from "vitest";
import { isCluster } from "../support/cluster.js";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { driversIn, overGateway, overStdio } from "../support/mcp-client.js";
import { answersIn, call, calls, exec, fail, requestChanges, spawn, times, write, YIELD } from "../support/model.js";
import { OLD_BIN } from "../support/old-release.js";
import { inStore } from "../support/store.js";
import { GROUP, OWNER } from "../support/telegram.js";
import { CUT_OFF, worldOnOldRelease } from "../support/upgrade.js";
import { checkpoint, command, isAlive, statuses, task } from "../support/world.js";

// Each test starts dozens of processes. The limit only catches a hang.
vi.setConfig({ testTimeout: 600_000 });

const submit = (project, ...tasks) => call("submit_plan", { project, level: "M", tasks });
const results = ({ tasks }) => Object.fromEntries(tasks.map(({ id, result }) => [id, result]));
/** Without the report, which is worded anew from the store. */
const factsOf = ({ summary: _, finalMessage: __, ...facts }) => facts;
/** Shell code that hangs if it starts before `release`, and leaves a line in `file` each time it starts. */
const hang = (w, file) => `echo started >> ${w.at(file)}; test -e ${w.at("released")} || sleep 900`;
const hangs = (w, file) => expect.poll(() => w.has(file)).toBe(true);
const release = (w) => w.write("released", "");

/** `resumed` is the result of `resumeAll`. */
const LEFT_BY_COMMANDS = {
  async "a completed project, whose spending counts against a later cap"(w) {
    w.script({ spent: [{ text: "first result", usage: [95_000, 10] }, "second result"] });
    const before = await w.old.run("completed", [task("spent")]).exits(0);
    return async () => {
      expect(await w.status("completed")).toMatchObject({ ...factsOf(before), outcome: "unverified" });
      const capped = await w.muster("rerun", "completed", "spent", "--max-tokens", "90k", "--json").exits(1);
      expect(capped.blockedReason).toContain("95,010 of 90,000 tokens");
      const redone = await w.muster("resume", "completed", "--max-tokens", "1m", "--json").exits(0);
      expect(redone).toMatchObject({ usage: { inputTokens: 95_100 }, tasks: [{ result: "second result" }] });
      await w.hasReported("completed", "completed", "blocked", "completed");
    };
  },

  async "a cancelled project"(w) {
    w.script({ kept: ["kept result"], dropped: [CUT_OFF] });
    const running = w.old.run("cancelled", [task("kept"), task("dropped", ["kept"])]);
    await w.areCutOff("dropped");
    await w.old.muster("cancel", "cancelled").exits(0);
    const before = await running.exits(1);
    return async (resumed) => {
      expect(resumed.names).not.toContain("cancelled");
      expect(await w.status("cancelled")).toMatchObject(factsOf(before));
      await w.hasReported("cancelled", "cancelled");
    };
  },

  async "a project that a failure has blocked"(w) {
    w.script({ flaky: [fail("first cause"), fail("second cause"), "mended"], later: ["later result"] });
    const before = await w.old.run("failed", [task("flaky"), task("later", ["flaky"])], { retryLimit: 1 }).exits(1);
    return async (resumed) => {
      expect(await resumed.project("failed")).toMatchObject({ status: "blocked", tasks: before.tasks });
      const retried = await w.muster("retry", "failed", "flaky", "--json").exits(0);
      expect(results(retried)).toEqual({ flaky: "mended", later: "later result" });
      await w.hasReported("failed", "blocked", "completed");
    };
  },

  async "a project that its cap has blocked in mid-attempt"(w) {
    w.script({ costly: [{ ...exec("echo once >> log"), usage: [95_000, 10] }, "paid for"] });
    await w.old.run("capped", [task("costly")], {}, "--max-tokens", "100k").exits(1);
    return async (resumed) => {
      expect((await resumed.project("capped")).blockedReason).toContain("95,010 of 100,000 tokens");
      expect((await resumed.project("capped")).tasks[0].waitingOn).toEqual({ reason: "cap" });
      const raised = await w.muster("resume", "capped", "--max-tokens", "1m", "--json").exits(0);
      expect(raised.tasks).toMatchObject([{ result: "paid for", retries: 0 }]);
      expect(w.model.last("costly").results).toHaveLength(1);
      expect(w.read("work/capped/log")).toBe("once\n");
      // The first `resume` tried the call again under the old cap, which blocked the project anew.
      await w.hasReported("capped", "blocked", "blocked", "completed");
    };
  },

  async "a project at a checkpoint"(w) {
    w.script({ draft: ["the draft"], publish: ["published"] });
    const tasks = [task("draft"), checkpoint("look", ["draft"]), task("publish", ["look"])];
    const before = await w.old.run("gated", tasks).exits(3);
    return async (resumed) => {
      expect((await resumed.project("gated")).tasks).toMatchObject(before.tasks);
      await w.muster("approve", "gated", "look", "--note", "ship on Monday").exits(0);
      expect(w.model.last("publish").user).toContain("ship on Monday");
      await w.hasReported("gated", "completed");
      expect(w.posts().filter(({ event }) => event === "awaits-approval")).toMatchObject([{ project: "gated" }]);
    };
  },

  async "a project that Ctrl-C has paused, or in a cluster has stopped following"(w) {
    w.script({ paused: [CUT_OFF, "unpaused"] });
    const running = w.old.run("paused", [task("paused")]);
    await w.areCutOff("paused");
    await running.kill("SIGINT");
    await running.exits(130);
    return async (resumed) => {
      expect((await resumed.project("paused")).tasks).toMatchObject([{ result: "unpaused", retries: 0 }]);
      await w.hasReported("paused", "completed");
    };
  },

  async "a project in mid-attempt, with queued attempts and remembered flags"(w) {
    w.script({
      first: ["first result"],
      second: [exec("echo once >> log"), CUT_OFF, "second result"],
      third: ["third result"],
      fourth: ["fourth result"],
    });
    const tasks = [task("first"), ...["second", "third", "fourth"].map((id) => task(id, ["first"]))];
    w.old.run("busy", tasks, { retryLimit: 0 }, "--concurrency", "1", "--model", "test/chosen", "--dir", "elsewhere");
    await w.areCutOff("second");
    expect(w.model.of("third")).toEqual([]);
    return async (resumed) => {
      expect(await resumed.project("busy")).toMatchObject({
        status: "completed",
        usage: { inputTokens: 500 },
        deliverables: [{ path: "log" }],
        tasks: tasks.map(({ id }) => ({ result: `${id} result`, retries: 0 })),
      });
      expect(w.read("elsewhere/log")).toBe("once\n");
      expect(w.model.last("fourth")).toMatchObject({ model: "chosen", user: expect.stringContaining("first result") });
      await w.hasReported("busy", "completed");
    };
  },

  async "a project in mid-check, after a failed check, and in mid-tool"(w) {
    w.script({
      verified: [write("report.md", "text"), "written"],
      mended: ["too early", CUT_OFF, write("mended.txt", "text"), '{"count": 3}'],
      paying: [exec(hang(w, "payments")), "looked it up"],
    });
    const outputSchema = { type: "object", required: ["count"] };
    w.old.run("checked", [
      task("verified", [], { outputs: "report.md", verify: hang(w, "checks") }),
      task("mended", [], { verify: "test -e mended.txt", outputSchema }),
      task("paying"),
    ]);
    await Promise.all([hangs(w, "checks"), hangs(w, "payments"), w.areCutOff("mended")]);
    return async (resumed) => {
      expect((await resumed.project("checked")).tasks).toMatchObject([
        { result: "written", checked: ["outputs", "verify"], retries: 0 },
        { result: '{"count": 3}', checked: expect.arrayContaining(["verify", "outputSchema"]), retries: 0 },
        { result: "looked it up", retries: 0 },
      ]);
      expect(times(w.read("checks"), "started"), "cut off, again, and at the end").toBe(3);
      expect(times(w.read("payments"), "started")).toBe(1);
      expect(w.model.last("paying").results[0]).toContain("outcome is unknown");
      await w.hasReported("checked", "completed");
    };
  },

  async "a project with one task on its branch and another in a worktree"(w, context) {
    const git = repository(context, w, { "list.txt": "one\n" });
    w.script({
      landed: [write("landed.txt", "landed"), "merged"],
      isolated: [write("isolated.txt", "unmerged"), CUT_OFF, exec("cat landed.txt > seen.txt"), "merged too"],
    });
    const fields = { isolation: "worktree", retryLimit: 0 };
    w.old.run("branched", [task("landed"), task("isolated", ["landed"])], fields, "--dir", "dir");
    await w.areCutOff("isolated");
    return async (resumed) => {
      expect((await resumed.project("branched")).status).toBe("completed");
      expect(git("show", "muster/branched:isolated.txt")).toBe("unmerged");
      expect(git("show", "muster/branched:seen.txt")).toBe("landed");
      expect(git("rev-list", "--count", "main..muster/branched")).toBe("2");
      expect(git("worktree", "list").split("\n")).toHaveLength(1);
      expect(git("status", "--porcelain")).toBe("");
      await w.hasReported("branched", "completed");
    };
  },

  async "a project with forEach items that are done, running and queued"(w) {
    w.script({ list: ['["x", "y", "z"]'], "item-x": ["X"], "item-y": ["Y"], "item-z": ["Z"], sum: ["summed"] });
    const print = `test "$MUSTER_ITEM" != Y || { ${hang(w, "items")}; }; printf %s "$MUSTER_ITEM" | tee -a printed`;
    const tasks = [
      task("list"),
      task("ask", ["list"], { forEach: "list", description: "do item-{{item}}" }),
      command("print", print, ["ask"], { forEach: "ask", repeatable: true }),
      task("sum", ["print"]),
    ];
    w.old.run("items", tasks, { retryLimit: 0 }, "--concurrency", "1");
    await hangs(w, "items");
    return async (resumed) => {
      expect(JSON.parse(results(await resumed.project("items")).print)).toEqual(["X", "Y", "Z"]);
      expect([...w.read("work/items/printed")].sort()).toEqual(["X", "Y", "Z"]);
      await w.hasReported("items", "completed");
    };
  },

  async "a project that is being planned again"(w) {
    w.script({
      base: ["base result"],
      fragile: [fail("the site is gone")],
      replanning: [CUT_OFF, submit("replanned", task("detour", ["base"]))],
      detour: ["another way"],
    });
    const tasks = [task("base"), task("fragile", ["base"], { onFailure: "replan", retryLimit: 0 })];
    w.old.run("replanned", tasks, { goal: "do replanning" });
    await w.areCutOff("replanning");
    return async (resumed) => {
      expect(results(await resumed.project("replanned"))).toEqual({ base: "base result", detour: "another way" });
      await w.hasReported("replanned", "completed");
    };
  },

  async "a project whose reviewer has used one of two rounds"(w) {
    w.script({
      code: ["version 1", "version 2", "version 3"],
      review: [
        requestChanges("code", "first flaw"),
        CUT_OFF,
        requestChanges("code", "second flaw"),
        requestChanges("code", "third flaw"),
      ],
    });
    const tasks = [task("code"), task("review", ["code"], { agentId: "tester", reviews: "code" })];
    w.old.run("reviewed", tasks, { maxReviewRounds: 2 });
    await w.areCutOff("review");
    return async (resumed) => {
      expect(statuses(await resumed.project("reviewed"))).toEqual({ code: "done", review: "failed" });
      expect((await resumed.project("reviewed")).blockedReason).toContain("third flaw");
      expect(w.model.last("code").user).toMatch(/version 2[\s\S]*second flaw/);
      await w.hasReported("reviewed", "blocked");
    };
  },

  async "an approved request that is being planned"(w) {
    w.script({ approved: [CUT_OFF, submit("approved", task("haiku"))], haiku: ["a haiku"] });
    w.old.muster("run", "do approved", "--yes", "--dir", "poems", "--model", "test/chosen");
    await w.areCutOff("approved");
    return async (resumed) => {
      expect(await resumed.project("approved")).toMatchObject({
        status: "completed",
        goal: "do approved",
        dir: w.at("poems"),
      });
      expect(w.model.last("haiku").model).toBe("chosen");
      await w.hasReported("approved", "completed");
    };
  },

  async "a `muster plan` in mid-call, which never becomes a project"(w) {
    w.script({ sketch: [CUT_OFF, submit("sketch", task("unwanted"))] });
    w.old.muster("plan", "do sketch");
    await w.areCutOff("sketch");
    return async (resumed) => {
      expect(resumed.names).not.toContain("sketch");
      await w.muster("status", "sketch").exits(2);
      // Only in a cluster may the call be repeated: a worker can take it up before `resume` has dropped the request.
      if (!isCluster || w.model.of("sketch").length === 1) w.script({ sketch: [CUT_OFF] });
    };
  },

  async "a request for which no plan could be made"(w) {
    w.script({ hopeless: Array(3).fill(submit("hopeless", task("circle", ["circle"]))) });
    await w.old.muster("run", "do hopeless", "--yes").exits(1);
    return async (resumed) => expect(resumed.names).not.toContain("hopeless");
  },

  async "a request that `muster mcp` has handed to a driver"(w) {
    w.script({ handed: [CUT_OFF, submit("handed", task("errand"))], errand: ["errand result"] });
    const client = await overStdio(w, [], OLD_BIN);
    // The call fails when its server is killed.
    client.call("start_project", { request: "do handed" }).catch(() => {});
    await w.areCutOff("handed");
    const [{ project: id }] = (await client.call("project_status")).projects.filter(
      ({ request }) => request === "do handed",
    );
    const pids = [client.transport.pid, ...driversIn(w).map(({ pid }) => pid)];
    for (const pid of pids) process.kill(pid, "SIGKILL");
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    return async () => {
      const answer = await (await overStdio(w)).call("wait_project", { project: id });
      expect(answer).toMatchObject({
        project: "handed",
        status: "completed",
        report: expect.stringContaining("errand result"),
      });
      await w.hasReported("handed", "completed");
    };
  },

  async "an idle conversation"(w) {
    w.script({ remember: ["你好, noted", "quince"] });
    await w.old.say("idle", "do remember the word quince").exits(0);
    return async () => {
      expect((await w.say("Which word?", "--session-key", "idle").exits(0)).reply).toBe("quince");
      expect(w.model.last("remember").body.messages.slice(1)).toMatchObject([
        { role: "user", content: expect.stringContaining("the word quince") },
        { role: "assistant", content: "你好, noted" },
        { role: "user", content: expect.stringContaining("Which word?") },
      ]);
    };
  },

  async "a conversation in mid-turn"(w) {
    w.script({ turn: [exec("echo once >> log"), CUT_OFF, "turn reply"] });
    w.old.say("turn", "do turn", "--dir", "desk", "--model", "test/chosen");
    await w.areCutOff("turn");
    return async (resumed) => {
      expect(await resumed.reply("turn")).toBe("turn reply");
      expect(w.read("desk/log")).toBe("once\n");
    };
  },

  async "a parent that has one child's announce, and waits for a child with narrowed tools"(w) {
    w.script({
      parent: [calls(spawn("quick"), spawn("narrow", { tools: { deny: ["exec"] } }), ...YIELD.calls), "both heard"],
      quick: ["quick result"],
      narrow: [CUT_OFF, "narrow result"],
    });
    w.old.say("parent", "do parent");
    await Promise.all([w.areCutOff("narrow"), w.old.isWaiting("parent")]);
    await w.old.holds("select id from inbox where letter like '%quick result%'", 1);
    return async (resumed) => {
      expect(await resumed.reply("parent")).toBe("both heard");
      expect(w.model.last("parent").user.match(/\w+ result/g)).toEqual(["quick result", "narrow result"]);
      expect(w.model.last("quick").tools).toContain("exec");
      expect(w.model.last("narrow").tools).toContain("read");
      expect(w.model.last("narrow").tools).not.toContain("exec");
    };
  },

  async "a send that waits for its reply"(w) {
    w.script({
      sender: [call("sessions_send", { agentId: "coder", message: "do receiver", timeoutSeconds: 900 }), "got it"],
      receiver: [CUT_OFF, "the disks are fine"],
    });
    w.old.say("sender", "do sender");
    await Promise.all([w.areCutOff("receiver"), w.old.isWaiting("sender")]);
    return async (resumed) => {
      expect(await resumed.reply("sender")).toBe("got it");
      expect(answersIn(w.model.last("sender"))).toEqual([{ status: "ok", reply: "the disks are fine" }]);
    };
  },

  async "a conversation that waits for a project, and for a request that is being planned"(w) {
    const dispatch = (input) => ({ name: "team_dispatch", input });
    const plan = { project: "site", tasks: [task("page")] };
    w.script({
      boss: [calls(dispatch({ plan }), dispatch({ request: "do shop" }), ...YIELD.calls), "both are up"],
      page: [CUT_OFF, "the page"],
      shop: [CUT_OFF, submit("shop", task("cart"))],
      cart: ["the cart"],
    });
    w.old.say("boss", "do boss");
    await Promise.all([w.areCutOff("page", "shop"), w.old.isWaiting("boss")]);
    return async (resumed) => {
      expect(await resumed.reply("boss")).toBe("both are up");
      const announces = w.model.last("boss").user.match(/\w+ is completed/g);
      expect(announces.sort()).toEqual(["shop is completed", "site is completed"]);
      await Promise.all([w.hasReported("site", "completed"), w.hasReported("shop", "completed")]);
    };
  },
};

/** `old` is the old release's gateway, and `g` today's. */
const LEFT_BY_A_GATEWAY = {
  async "a project in mid-attempt, posted with an Idempotency-Key"(w, old) {
    w.script({ one: ["one result"], two: [CUT_OFF, "two result"] });
    const plan = { project: "posted", retryLimit: 0, tasks: [task("one"), task("two", ["one"])] };
    const post = (g) => g.request("POST", "/v1/projects", { plan }, { "idempotency-key": "once" });
    const answer = await post(old);
    await w.areCutOff("two");
    const events = await old.get("/v1/projects/posted/events");
    const attempts = await old.get("/v1/projects/posted/tasks/one/attempts");
    return async (g) => {
      await g.reaches("posted", "completed");
      expect(await post(g)).toEqual(answer);
      expect((await g.get("/v1/projects/posted/events")).slice(0, events.length)).toMatchObject(events);
      expect(await g.get("/v1/projects/posted/tasks/one/attempts")).toMatchObject(attempts);
      await w.hasReported("posted", "completed");
    };
  },

  async "a paused project, which waits for a person to resume it"(w) {
    if (isCluster) return undefined;
    w.script({ paused: [CUT_OFF, "unpaused"] });
    const running = w.old.run("paused", [task("paused")]);
    await w.areCutOff("paused");
    await running.kill("SIGINT");
    return async (g) => {
      expect((await g.get("/v1/projects/paused")).tasks[0].waitingOn).toEqual({ reason: "resume" });
      expect(w.model.of("paused")).toHaveLength(1);
      await g.post("/v1/projects/paused/resume");
      await w.hasReported("paused", "completed");
    };
  },

  async "a request that is being planned"(w, old) {
    w.script({ asked: [CUT_OFF, submit("asked", task("answer"))], answer: ["the answer"] });
    const { id } = await old.post("/v1/projects", { request: "do asked" });
    await w.areCutOff("asked");
    return async (g) => {
      await w.hasReported("asked", "completed");
      expect(await g.get(`/v1/requests/${id}`)).toMatchObject({ status: "started", project: "asked" });
    };
  },

  async "a request for which no plan could be made"(w, old) {
    w.script({ hopeless: Array(3).fill(submit("hopeless", task("circle", ["circle"]))) });
    const { id } = await old.post("/v1/projects", { request: "do hopeless" });
    await expect.poll(async () => (await old.get(`/v1/requests/${id}`)).status).toBe("failed");
    return async (g) =>
      expect(await g.get(`/v1/requests/${id}`)).toMatchObject({
        status: "failed",
        request: "do hopeless",
        error: expect.stringContaining("circle → circle"),
      });
  },

  async "requests under review: one planned, one being planned, and one discarded"(w, old) {
    w.script({
      ready: [submit("ready", task("ready-task"))],
      slow: [CUT_OFF, submit("slow", task("slow-task"))],
      discarded: [submit("discarded", task("unwanted"))],
      "ready-task": ["ready result"],
      "slow-task": ["slow result"],
    });
    const ids = {};
    const isUnderReview = (g, name) =>
      expect
        .poll(() => g.get(`/v1/requests/${ids[name]}`))
        .toMatchObject({ status: "review", plan: { project: name } });
    for (const name of ["ready", "slow", "discarded"])
      ids[name] = (await old.post("/v1/projects", { request: `do ${name}`, review: true, model: "test/chosen" })).id;
    await Promise.all([isUnderReview(old, "ready"), isUnderReview(old, "discarded"), w.areCutOff("slow")]);
    expect((await old.request("DELETE", `/v1/requests/${ids.discarded}`)).status).toBe(200);
    return async (g) => {
      await Promise.all([isUnderReview(g, "ready"), isUnderReview(g, "slow")]);
      expect((await g.get("/v1/requests")).map(({ id }) => id)).toEqual([ids.slow, ids.ready]);
      expect((await g.request("POST", `/v1/requests/${ids.discarded}/start`)).status).toBe(409);
      for (const name of ["ready", "slow"]) {
        expect(w.model.of(`${name}-task`)).toEqual([]);
        await g.post(`/v1/requests/${ids[name]}/start`);
        await w.hasReported(name, "completed");
        expect(w.model.last(`${name}-task`).model).toBe("chosen");
      }
    };
  },

  async "a request that was cancelled over MCP"(w, old) {
    w.script({ regretted: [CUT_OFF] });
    const client = await overGateway(old);
    const starting = client.call("start_project", { request: "do regretted" });
    await w.areCutOff("regretted");
    const { projects } = await client.call("project_status");
    const { project } = projects.find(({ request }) => request === "do regretted");
    await Promise.all([client.call("cancel_project", { project }), starting]);
    return async (g) =>
      expect(await (await overGateway(g)).call("project_status", { project })).toMatchObject({ status: "cancelled" });
  },

  async "scheduled jobs with open runs: of a message, of a plan and of a request"(w, old) {
    w.script({
      digest: [calls(spawn("reader"), ...YIELD.calls), "the digest"],
      reader: [CUT_OFF, "all read"],
      backup: [CUT_OFF, "backed up"],
      weekly: [CUT_OFF, submit("weekly", task("summary"))],
      summary: ["summed up"],
    });
    const jobs = [
      ["digest", ["--message", "do digest"], /^the digest/],
      ["nightly", ["--plan", w.write("nightly.json", { tasks: [task("backup")] })], /^nightly is completed/],
      ["weekly", ["--request", "do weekly"], /^weekly is completed/],
    ];
    for (const [name, flags] of jobs) {
      const announce = ["--announce", "--channel", "telegram", "--to", String(GROUP.id)];
      await w.old.muster("cron", "add", "--name", name, "--every", "1d", ...flags, ...announce).exits(0);
      await old.post(`/v1/cron/${name}/run`);
    }
    await w.areCutOff("reader", "backup", "weekly");
    const before = await old.get("/v1/cron");
    return async (g) => {
      for (const [name, , text] of jobs) {
        await expect.poll(() => g.get(`/v1/cron/${name}/runs`)).toMatchObject([{ status: "success" }]);
        expect(await w.telegram.gets(text)).toMatchObject({ chat: GROUP });
      }
      const schedules = (list) => list.map(({ name, nextRunAt }) => ({ name, nextRunAt }));
      expect(schedules(await g.get("/v1/cron"))).toEqual(schedules(before));
      expect(times(w.model.last("digest").user, "all read")).toBe(1);
    };
  },

  async "a project from a Telegram chat, with buttons under its checkpoint"(w) {
    const tasks = [task("logo"), checkpoint("look", ["logo"]), task("print", ["look"])];
    w.script({
      brand: [call("team_dispatch", { plan: { project: "brand", tasks } }), YIELD, "please look", "NO_REPLY"],
      logo: ["the logo"],
      print: ["printed"],
    });
    w.telegram.say("do brand", { chat: GROUP });
    const question = await w.telegram.gets(/look waits for approval/);
    await w.telegram.gets(/please look/);
    return async () => {
      w.telegram.press(question, "Approve");
      expect(await w.telegram.gets(/^brand is completed/)).toMatchObject({ chat: GROUP });
      await expect.poll(() => times(w.model.last("brand").user, "brand is completed")).toBe(1);
    };
  },

  // This state ends the old gateway, so it comes last.
  async "a Telegram chat with an undelivered reply, a turn under way, a queued message and an unhandled one"(w) {
    const echo = ({ user }) => `heard ${user.match(/\w+ message/g).join(", ")}`;
    w.script({ chat: ["undelivered reply", CUT_OFF, "second reply", echo], stray: ["stray reply"] });
    await w.old.holds("select id from outbox", 0);
    w.telegram.interfere = (method) => (method === "sendMessage" ? "down" : undefined);
    w.telegram.say("do chat");
    await w.old.holds("select id from outbox", 1);
    w.telegram.say("second message");
    await w.areCutOff("chat");
    w.telegram.say("queued message");
    await w.old.holds("select id from inbox where letter like '%queued message%'", 1);

    // Only the handler reads this table, so without it a message is stored and confirmed, but not handled.
    inStore(w, "alter table questions rename to hidden");
    w.telegram.say("do stray", { chat: { id: 43, type: "private" } });
    await w.old.holds("select key from arrivals where arrival is not null", 1);
    await w.old.crash();
    inStore(w, "alter table hidden rename to questions");
    // Telegram would offer an unconfirmed update again, and that would hide the loss of the stored one.
    w.telegram.updates = [];
    w.telegram.interfere = () => undefined;
    return async () => {
      const sentTo = (id) => w.telegram.sent.filter(({ chat }) => chat.id === id).map(({ text }) => text);
      await expect
        .poll(() => sentTo(OWNER))
        .toEqual(["undelivered reply", "second reply", "heard second message, queued message"]);
      await expect.poll(() => sentTo(43)).toEqual(["stray reply"]);
    };
  },
};

/** Names the state in whatever fails. */
const inState = (name, step) =>
  step().catch((error) => {
    error.message = `${name}: ${error.message}`;
    throw error;
  });

/** Has the old release reach each state, and returns a function that runs all their checks. */
async function reach(states, w, ...given) {
  if (isCluster) {
    const worker = w.old.muster("worker", "--slots", "64");
    await expect.poll(() => worker.stderr).toContain("Taking work");
  }
  const checks = [];
  for (const [name, state] of Object.entries(states))
    checks.push([name, await inState(name, () => state(w, ...given))]);
  return async (today) => {
    const failures = [];
    for (const [name, check] of checks)
      if (check) await inState(name, () => check(today)).catch((error) => failures.push(error));
    if (failures.length > 0) throw new AggregateError(failures);
  };
}

/**
 * Runs `muster resume`, and reads projects and replies from what it prints. In a cluster the worker may finish some work
 * before `resume` has listed it, so there the rest is asked for by name.
 */
async function resumeAll(w) {
  const printed = await w.muster("resume", "--json").exits(1);
  const names = printed.map(({ project, sessionKey }) => project ?? sessionKey);
  const find = (name) =>
    printed[names.indexOf(name)] ?? (isCluster ? undefined : expect.fail(`resume left out ${name}`));
  async function lastMessageIn(key) {
    const g = await gateway(w);
    const messages = await g.get(`/v1/sessions/${key}/messages`);
    await g.kill("SIGTERM");
    return messages.at(-1).text;
  }
  return {
    names,
    project: async (name) => find(name) ?? JSON.parse((await w.muster("resume", name, "--json").ended).stdout),
    reply: async (session) => find(`agent:main:${session}`)?.reply ?? lastMessageIn(`agent:main:${session}`),
  };
}

function expectNothingSentTwice(w) {
  const sent = [...w.posts().map(({ id }) => id), ...w.telegram.texts()];
  expect(sent).toEqual([...new Set(sent)]);
}

test("`muster resume` and the other commands finish what the old release's commands have left", async (context) => {
  const w = await worldOnOldRelease(context);
  const checkAll = await reach(LEFT_BY_COMMANDS, w, context);
  // A send that a crash cuts off may arrive twice, by design.
  await w.old.holds("select id from outbox", 0);
  await w.old.crash();
  release(w);

  await checkAll(await resumeAll(w));
  expect(await w.muster("resume", "--json").exits(1)).toMatchObject([{ project: "reviewed", status: "blocked" }]);
  w.expectNoStepRepeated();
  expectNothingSentTwice(w);
});

test("a gateway finishes what the old release's gateway has left", async (context) => {
  const w = await worldOnOldRelease(context);
  const checkAll = await reach(LEFT_BY_A_GATEWAY, w, await gateway({ ...w, muster: w.old.muster }));
  await w.old.crash();

  const g = await gateway(w);
  await checkAll(g);
  await expect.poll(() => g.get("/v1/outbox")).toEqual([]);
  w.expectNoStepRepeated();
  expectNothingSentTwice(w);
});
