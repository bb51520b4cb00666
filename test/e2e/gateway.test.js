import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { eventStream } from "../../src/gateway/event-stream.ts";
import { SqliteStore } from "../../src/store/sqlite/store.ts";
import { pdfFile, pdfText } from "../support/documents.js";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { ask, call, calls, cast, fail, gate, never, planOf, reacting, spawn, YIELD } from "../support/model.js";
import { serve } from "../support/server.js";
import { freeze, inStore } from "../support/store.js";
import { checkpoint, command, KEY, statuses, task, world } from "../support/world.js";

const plan = (...tasks) => ({ plan: { project: "p", tasks } });

/** `fetch` does not let a caller set `Host`, or leave a body unread. */
async function raw(g, route, headers, method = "GET") {
  const request = http.request(g.url + route, {
    method,
    headers: { authorization: `Bearer ${g.token()}`, ...headers },
  });
  onTestFinished(() => request.destroy());
  request.on("error", () => {}).flushHeaders();
  return (await once(request, "response"))[0];
}

test("every route but /healthz needs the token, which is made once and never logged", async () => {
  const w = await world();
  const g = await gateway(w);
  expect(fs.statSync(w.at(".muster/gateway.token")).mode & 0o077).toBe(0);
  const { paths } = await g.get("/openapi.json");
  for (const [route, methods] of Object.entries({ ...paths, "/nowhere": { get: {} } }))
    for (const method of Object.keys(methods))
      for (const authorization of ["", `Bearer ${g.token()}x`, g.token()]) {
        const { status } = await g.request(method.toUpperCase(), route, undefined, { authorization });
        expect(status, route).toBe(route === "/healthz" ? 200 : 401);
      }
  await g.request("GET", `/v1/projects/${g.token()}`);

  const token = g.token();
  expect((await w.muster("gateway", "--port", "0").exits(2)).stderr).toContain(`already, at ${g.url}`);
  await g.kill("SIGTERM");
  expect((await gateway(w)).token()).toBe(token);
  expect(g.stdout + g.stderr).not.toContain(token);
});

test("a foreign Host or Origin is 403, a bad body 400 with the field, and a huge one 413", async () => {
  const w = await world();
  const g = await gateway(w);
  for (const headers of [
    { host: "evil.example" },
    { host: "127.0.0.1.evil.example" },
    { origin: "https://evil.example" },
    { origin: "null" },
  ])
    for (const route of ["/healthz", "/v1/projects"]) expect((await raw(g, route, headers)).statusCode).toBe(403);
  expect((await raw(g, "/v1/projects", { origin: g.url })).statusCode).toBe(200);

  const bad = [
    ["{", /not a JSON object/],
    [Buffer.from('{"request":"\xd6\xd0"}', "latin1"), /UTF-8/],
    [[], /not a JSON object/],
    [{}, /either request/],
    [{ request: 5 }, /^request: must be text/],
    [{ request: "x", concurrency: 0 }, /^concurrency: must be at least 1/],
    [{ request: "x", dir: "here" }, /^dir: must be a whole path/],
    [{ reqest: "x" }, /reqest.*request/],
    [plan(task("a", ["gone"])), /"a" depends on "gone"/],
  ];
  for (const [body, error] of bad)
    expect(await g.request("POST", "/v1/projects", body)).toEqual({
      status: 400,
      body: { error: expect.stringMatching(error) },
    });
  expect((await raw(g, "/v1/projects", { "content-length": 33 * 2 ** 20 }, "POST")).statusCode).toBe(413);
  const inChunks = (text) =>
    fetch(`${g.url}/v1/plans/check`, {
      method: "POST",
      headers: { authorization: `Bearer ${g.token()}` },
      body: new Blob([text]).stream(),
      duplex: "half",
    });
  expect((await inChunks(`\ufeff${JSON.stringify(plan(task("a")))}`)).status).toBe(200);
  expect((await inChunks(" ".repeat(33 * 2 ** 20))).status).toBe(413);
  expect((await g.request("GET", "/v1/projects/gone")).status).toBe(404);
  expect(await g.get("/v1/projects")).toEqual([]);
  expect(w.model.requests).toEqual([]);
});

test("a port that is taken, a bad port and a weak token are refused", async () => {
  const w = await world();
  const { port } = await serve(() => {});
  expect((await w.muster("gateway", "--port", String(port)).exits(2)).stderr).toMatch(/EADDRINUSE.*--port/);
  expect((await w.muster("gateway", "--port", "http").exits(2)).stderr).toMatch(/--port: must be a number/);
  w.configure({ gateway: { port, auth: { token: "short" } } });
  expect((await w.muster("gateway").exits(2)).stderr).toMatch(/at least 16 characters/);
});

test("a project is not shown as completed before it has its outcome and its files", async () => {
  const g = await gateway(await world());
  await g.request("POST", "/v1/projects", { plan: { project: "p", tasks: [command("make", "touch made")] } });
  let project;
  do project = await g.get("/v1/projects/p");
  while (project.status === "active");
  expect(project).toMatchObject({ status: "completed", outcome: expect.any(String), deliverables: [{ path: "made" }] });
});

test("each route answers as the OpenAPI document says", async (context) => {
  const team = cast({
    bad: () => fail("no"),
    slow: [call("team_dispatch", { plan: { project: "stuck", tasks: [task("stuck")] } }), "sent"],
    stuck: never,
  });
  const planner = ({ tools, user, results }) =>
    tools.includes("ask_user") && !`${user} ${results}`.includes("The user answers")
      ? ask("Which?")
      : planOf([task(tools.includes("ask_user") ? "y" : "x")], { project: "planned" });
  const w = await world((request) => (request.tools.includes("submit_plan") ? planner : team)(request));
  const g = await gateway(w);
  const { paths } = await g.get("/openapi.json");
  const unused = new Set(
    Object.entries(paths).flatMap(([route, methods]) => Object.keys(methods).map((method) => `${method} ${route}`)),
  );
  async function use(method, route, names = {}, input = undefined) {
    unused.delete(`${method} ${route}`);
    const filled = route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(names[name]));
    const { status, body } = await g.request(method.toUpperCase(), filled, input);
    const schema = paths[route][method].responses[status]?.content["application/json"].schema;
    expect(schema, `${filled}: ${JSON.stringify(body)}`).toBeDefined();
    expect(z.fromJSONSchema(schema).safeParse(body).error, filled).toBeUndefined();
    return body;
  }
  const name = "项目 一";
  const settles = (expected) =>
    expect.poll(async () => statuses(await use("get", "/v1/projects/{name}", { name }))).toMatchObject(expected);
  const decide = (verb, task, input) => use("post", `/v1/projects/{name}/tasks/{task}/${verb}`, { name, task }, input);

  const tasks = [
    task("a"),
    checkpoint("look", ["a"]),
    task("bad", ["look"]),
    task("bad2", ["bad"], { description: "do bad" }),
  ];
  await use("post", "/v1/plans/check", {}, { plan: { tasks } });
  await use("post", "/v1/projects", {}, { plan: { project: name, retryLimit: 0, tasks } });
  await settles({ look: "waiting" });
  await decide("reject", "look", { note: "again" });
  await expect.poll(() => w.model.of("a")).toHaveLength(2);
  await settles({ look: "waiting" });
  await decide("approve", "look");
  await settles({ bad: "failed" });
  expect((await g.request("POST", `/v1/projects/${name}/tasks/look/approve`)).status).toBe(409);
  await decide("retry", "bad");
  await expect.poll(() => w.model.of("bad")).toHaveLength(2);
  await settles({ bad: "failed" });
  await decide("provide", "bad", { result: "by hand" });
  await settles({ bad2: "failed" });
  await decide("skip", "bad2");
  await g.reaches(name, "completed");
  expect((await use("get", "/v1/projects/{name}/diff", { name })).files).toEqual([]);
  expect(await use("get", "/v1/projects/{name}/tasks/{task}/attempts", { name, task: "a" })).toHaveLength(2);
  expect((await use("get", "/v1/projects/{name}/report", { name })).outcome).toBe("partial");
  expect((await use("get", "/v1/projects/{name}/board", { name })).criticalPath).toEqual(["a", "look", "bad", "bad2"]);
  expect((await use("get", "/v1/projects/{name}/tasks/{task}", { name, task: "a" })).actions).toEqual(["rerun"]);
  await use("post", "/v1/projects/{name}/rerun", { name }, { task: "a" });
  await settles({ look: "waiting" });
  await use("post", "/v1/projects/{name}/resume", { name });
  await use("post", "/v1/projects/{name}/cancel", { name });
  await g.reaches(name, "cancelled");
  expect(await use("get", "/v1/projects/{name}/events", { name })).toContainEqual(
    expect.objectContaining({ news: "reopened" }),
  );

  const { id } = await use("post", "/v1/projects", {}, { request: "make x" });
  await expect.poll(async () => (await use("get", "/v1/requests/{id}", { id })).project).toBe("planned");
  await g.reaches("planned", "completed");

  // It is refused until the report has been sent.
  const followUp = { request: "more", review: true, ask: true };
  const more = await vi.waitUntil(async () => {
    const body = await use("post", "/v1/projects/{name}/follow-up", { name: "planned" }, followUp);
    return body.id && body;
  }, 30_000);
  const reaches = (status) =>
    expect.poll(async () => (await use("get", "/v1/requests/{id}", more)).status).toBe(status);
  await reaches("waiting");
  await use("post", "/v1/projects/{name}/answer", { name: more.id }, { text: "y" });
  await reaches("review");
  await use("post", "/v1/requests/{id}/revise", more, { change: "with care" });
  await reaches("review");
  const { plan: shown, dir } = await use("post", "/v1/requests/{id}/preview", more, {});
  await use("post", "/v1/requests/{id}/start", more, { plan: shown, dir });
  await expect
    .poll(async () => (await use("get", "/v1/projects/{name}", { name: "planned" })).rounds[1].status)
    .toBe("completed");

  for (const [method, route] of [
    ["post", "/v1/requests/{id}/start"],
    ["delete", "/v1/requests/{id}"],
  ]) {
    const { id } = await use("post", "/v1/projects", {}, { request: "make x", review: true });
    await expect.poll(() => use("get", "/v1/requests")).toMatchObject([{ id, status: "review" }]);
    expect((await use("get", "/v1/requests/{id}", { id })).plan.tasks).toHaveLength(1);
    await use(method, route, { id });
    expect((await g.request("POST", `/v1/requests/${id}/start`)).status).toBe(409);
  }

  await use("post", "/v1/projects", {}, { plan: { project: "files", tasks: [command("make", "touch made")] } });
  await g.reaches("files", "completed");
  await expect.poll(() => use("get", "/v1/projects/{name}/files", { name: "files" })).toHaveLength(1);
  expect(await use("get", "/v1/projects/{name}/history", { name: "files" })).toMatchObject({
    undo: { round: 1, isApply: false },
    redo: null,
  });
  for (const verb of ["undo", "redo"])
    expect((await use("post", `/v1/projects/{name}/${verb}`, { name: "files" }, {})).files).toHaveLength(1);

  w.write("papers/a.pdf", pdfFile([pdfText("one", 50, 50)]));
  w.write("papers/a.html", "<p>one</p>");
  const papers = { name: "papers" };
  await use("post", "/v1/projects", {}, { plan: { project: "papers", tasks: [task("a")] }, dir: w.at("papers") });
  expect((await g.get("/v1/projects/papers/pdf-page?path=a.pdf")).pages).toBe(1);
  unused.delete("get /v1/projects/{name}/pdf-page");
  expect((await use("post", "/v1/projects/{name}/site", papers, { path: "a.html" })).url).toMatch(
    /^http:\/\/localhost:/,
  );

  const git = repository(context, w);
  git("init", "-q", "--bare", w.at("remote.git"));
  git("remote", "add", "origin", w.at("remote.git"));
  git("push", "-q", "origin", "main");
  const isolated = { project: "branch", isolation: "worktree", tasks: [command("make", "touch made")] };
  await use("post", "/v1/projects", {}, { plan: isolated, dir: w.at("dir") });
  await g.reaches("branch", "completed");
  const branch = { name: "branch" };
  await expect.poll(async () => (await use("get", "/v1/projects/{name}/delivery", branch)).pr.isPossible).toBe(true);
  for (const verb of ["pr", "apply"])
    expect((await use("post", `/v1/projects/{name}/${verb}`, branch, {})).files).toHaveLength(1);
  expect((await use("get", "/v1/projects/{name}/delivery", branch)).pullRequest.branch).toBe("muster/branch");
  expect(await use("get", "/v1/projects/{name}/delivery", { name: "files" })).toMatchObject({
    pr: { isPossible: false, reason: expect.stringContaining("not in a git repository") },
    apply: { isPossible: false },
  });

  await use("get", "/v1/alerts");
  await use("get", "/v1/setup");
  expect((await g.request("POST", "/v1/setup", { provider: "custom" })).status, "it has a model").toBe(409);
  const uploaded = await g.post("/v1/uploads?name=a.txt", "text");
  await use("delete", "/v1/uploads/{id}", uploaded);
  // The dashboard's tests have these: one takes no JSON, and the other needs a home with no model.
  for (const route of ["post /v1/uploads", "post /v1/setup"]) unused.delete(route);

  const key = "agent:main:main";
  await use("post", "/v1/sessions/{key}/messages", { key }, { message: "do hello" });
  await expect
    .poll(async () => (await use("get", "/v1/sessions/{key}/messages", { key })).at(-1)?.text)
    .toBe("hello is done");
  const { childSessionKey } = await use(
    "post",
    "/v1/sessions/{key}/spawn",
    { key },
    { task: "do child", label: "child" },
  );
  expect((await use("get", "/v1/sessions/{key}", { key })).children).toMatchObject([{ sessionKey: childSessionKey }]);
  expect((await use("post", "/v1/sessions/{key}/messages", { key }, { message: "/subagents list" })).reply).toContain(
    "child",
  );

  await use("post", "/v1/sessions/{key}/steer", { key }, { message: "be brief" });
  await use("post", "/v1/sessions/{key}/kill", { key });
  expect((await use("get", "/v1/sessions/{key}/transcript", { key })).lines[0]).toEqual({
    kind: "message",
    text: "do hello",
  });

  await use("post", "/v1/sessions/{key}/forget-unsent", { key }, { count: 1 });
  await use("post", "/v1/sessions/{key}/rename", { key }, { title: "Hello" });
  await g.post("/v1/sessions/spare/messages", { message: "do spare" });
  await expect.poll(async () => (await g.request("DELETE", "/v1/sessions/spare")).status).toBe(200);
  unused.delete("delete /v1/sessions/{key}");
  expect(await g.get("/v1/cron/preview?every=1h")).toHaveLength(3);
  unused.delete("get /v1/cron/preview");
  await g.post("/v1/cron", { name: "slow", every: "1d", message: "do slow" });
  await g.post("/v1/cron/slow/run");
  await expect.poll(() => w.model.of("stuck")).toHaveLength(1);
  await expect.poll(() => w.model.of("slow")).toHaveLength(2);
  await use("post", "/v1/cron/{name}/stop", { name: "slow" });
  await g.reaches("stuck", "cancelled");
  await expect.poll(async () => (await use("get", "/v1/cron/{name}/runs", { name: "slow" }))[0].status).toBe("killed");
  expect(w.model.of("slow")).toHaveLength(2);

  await use("post", "/v1/cron", {}, { name, every: "1d", message: "do job" });
  for (const verb of ["disable", "enable", "run"]) await use("post", `/v1/cron/{name}/${verb}`, { name });
  await expect.poll(() => use("get", "/v1/cron/{name}/runs", { name })).toMatchObject([{ text: "job is done" }]);
  for (const route of [
    "/healthz",
    "/openapi.json",
    "/v1/info",
    "/v1/projects",
    "/v1/agents",
    "/v1/sessions",
    "/v1/outbox",
    "/v1/cron",
  ])
    await use("get", route);
  await use("delete", "/v1/cron/{name}", { name });
  await use("delete", "/v1/outbox/{id}", { id: "gone" });
  await use("post", "/v1/templates", {}, { project: "files", name: "again", set: { file: "made" } });
  await use("get", "/v1/templates");
  expect((await use("get", "/v1/sessions/{key}", { key: "main" })).sessionKey).toBe(key);
  expect([...unused]).toEqual(["get /v1/events", "get /v1/projects/{name}/file"]);
});

test("an Idempotency-Key makes a POST happen once, even at the same moment or after a crash", async () => {
  const w = await world();
  let g = await gateway(w);
  const post = (body = plan(task("a"))) => g.request("POST", "/v1/projects", body, { "idempotency-key": "k" });
  const [first, ...others] = await Promise.all([post(), post(), post()]);
  await g.reaches("p", "completed");
  await g.kill();
  g = await gateway(w);
  expect([...others, await post()]).toEqual([first, first, first]);
  expect((await post(plan(task("b")))).status).toBe(422);
  expect(await g.get("/v1/projects")).toHaveLength(1);
});

test("the event stream resumes from Last-Event-ID, and a reader that has stopped holds up nothing", async () => {
  const w = await world();
  const g = await gateway(w);
  const all = await g.events();
  await g.post("/v1/projects", plan(task("a"), task("b", ["a"])));
  await expect.poll(() => all.at(-1)).toMatchObject({ type: "project", project: "p", status: "completed" });
  const rest = await g.events({ "last-event-id": String(all[1].id) });
  await expect.poll(() => rest).toEqual(all.slice(2));

  const stalled = await raw(g, "/v1/events");
  const event = JSON.stringify({ type: "reply", sessionKey: "s", text: "x".repeat(2000), isError: false });
  inStore(
    w,
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < 10000) insert into events (scope_id, at, event) select '${all[0].scopeId}', 1, '${event}' from n`,
  );
  await g.post("/v1/projects", { plan: { project: "q", tasks: [task("c")] } });
  await g.reaches("q", "completed");
  let text = "";
  for await (const chunk of stalled) {
    text += chunk;
    if (text.slice(-chunk.length - 20).includes('"project":"q"')) break;
  }
  expect(text.match(/"type":"reply"/g).length).toBe(10_000);
});

test("the stream takes events from the store only as they are read, so a backlog costs no memory", async () => {
  const w = await world();
  await w.run([task("a")]).exits(0);
  inStore(
    w,
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < 1000) insert into events (scope_id, at, event) select scope_id, at, '{"type":"notice","text":"early"}' from n, (select * from events limit 1)`,
  );
  const store = await SqliteStore.open(w.at(".muster/muster.db"));
  const reader = eventStream(store, 0).body.pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel().then(() => store.close()));
  let text = (await reader.read()).value;
  await w.status();
  inStore(w, "update events set event = replace(event, 'early', 'late')");
  while (!text.includes("id: 1000")) text += (await reader.read()).value;
  expect(text.match(/late/g).length).toBeGreaterThan(600);
});

test.for(["SIGKILL", "SIGTERM"])(
  "after %s in mid-project, a new gateway finishes it and repeats nothing",
  async (signal) => {
    const w = await world(
      cast({
        b: [never],
        lead: reacting({ "child is done": "all done", "do lead": calls(spawn("child")), accepted: YIELD }),
        child: [never, "child is done"],
      }),
    );
    const first = await gateway(w);
    await first.post("/v1/projects", {
      plan: { project: "p", retryLimit: 0, tasks: [task("a"), task("b", ["a"]), task("c", ["b"])] },
    });
    await first.post("/v1/sessions/main/messages", { message: "do lead" });
    await expect.poll(() => ["b", "child", "lead"].map((id) => w.model.of(id).length)).toEqual([1, 1, 2]);
    await first.kill(signal);
    if (signal === "SIGTERM") await first.exits(0);

    const second = await gateway(w);
    await second.reaches("p", "completed");
    expect(["a", "b", "c"].map((id) => w.model.of(id).length)).toEqual([1, 2, 1]);
    await expect
      .poll(async () => (await second.get("/v1/sessions/agent:main:main/messages")).at(-1).text)
      .toBe("all done");
    await expect
      .poll(() => second.lines())
      .toContainEqual(expect.objectContaining({ level: "info", project: "p", msg: "The project is completed" }));
  },
);

test("it takes up the work of a command that has died, but not work that is paused or has a live owner", async () => {
  const w = await world(cast({ paused: [never], live: [never] }));
  const stopped = w.run([task("paused")], { project: "paused" });
  await w.asked(1);
  await stopped.kill("SIGINT");
  const live = w.run([task("live")], { project: "live" });
  await w.asked(2);
  const g = await gateway(w);
  await g.post("/v1/projects", plan(task("a")));
  await g.reaches("p", "completed");
  expect(w.model.requests).toHaveLength(3);
  await live.kill();
  await g.reaches("live", "completed");
  expect(w.model.of("paused")).toHaveLength(1);
  await g.post("/v1/projects/paused/resume");
  await g.reaches("paused", "completed");
});

test("a changed config is taken over, and a broken one is reported while the old one stays", async () => {
  const held = gate();
  const w = await world(reacting({ slow: () => held }));
  const g = await gateway(w);
  const modelFor = async (message) => {
    await g.post(`/v1/sessions/${message}/messages`, { message });
    await expect.poll(() => w.model.requests.at(-1)?.latest).toBe(message);
    return w.model.requests.at(-1).model;
  };
  expect(await modelFor("slow")).toBe("first");
  await g.reconfigure({ agents: { defaults: { model: "test/second" } } });
  expect(await modelFor("one")).toBe("second");
  held.open("survived");
  await expect.poll(async () => (await g.get("/v1/sessions/agent:main:slow/messages")).at(-1).text).toBe("survived");

  w.write(".muster/muster.json", `{ apiKey: "${KEY}" oops`);
  await g.logs(/the old one stays.*not valid JSON/);
  w.configure({ agents: { defaults: { maxSteps: 0 } } });
  await g.logs(/agents.defaults.maxSteps: must be at least 1/);
  expect(await modelFor("two")).toBe("second");

  const old = g.token();
  w.env.GATEWAY_TOKEN = "a-new-token-0123456789";
  await g.reconfigure({ gateway: { auth: { token: w.env.GATEWAY_TOKEN } } });
  expect((await g.request("GET", "/v1/agents", undefined, { authorization: `Bearer ${old}` })).status).toBe(401);
  expect(await modelFor("three")).toBe("first");
  expect(g.stderr).not.toContain(KEY);
});

test("the watcher times out a task of a frozen process, as its keys say", async () => {
  const w = await world(cast({ a: [never] }), { team: { watcher: { enabled: false, interval: 0.1, grace: 0 } } });
  const owner = w.run([task("a", [], { timeoutSeconds: 60 })]);
  await w.asked(1);
  await freeze(w, owner);
  inStore(w, `update runs set deadline_at = ${Date.now() - 10_000}`);
  const g = await gateway(w);
  await g.reconfigure({ team: { watcher: { interval: 0.1, grace: 600 } } });
  await g.reconfigure({ team: { watcher: { interval: 600, grace: 0 } } });
  expect(g.stderr).not.toContain("past its time-out");
  await g.reconfigure({ team: { watcher: { interval: 0.1, grace: 0 } } });
  await g.logs(/past its time-out/);
  owner.kill("SIGCONT");
  expect((await owner.exits(0)).tasks).toMatchObject([{ status: "done", retries: 1 }]);
});

test("watch --once finishes what a dead process left, and watch reads INTERVAL and GRACE", async () => {
  const w = await world(cast({ a: [never], b: [never] }));
  expect((await w.muster("watch", "--once").exits(0)).stderr).toMatch(/No work is stuck/);
  const dead = w.run([task("a")]);
  await w.asked(1);
  await dead.kill();
  expect((await w.muster("watch", "--once").exits(0)).stderr).toMatch(/Taking up p/);
  expect((await w.status()).status).toBe("completed");

  w.env.INTERVAL = "soon";
  expect((await w.muster("watch").exits(2)).stderr).toMatch(/^INTERVAL: must be a number/);
  Object.assign(w.env, { INTERVAL: "0.1", GRACE: "3" });
  const watcher = w.muster("watch");
  await expect.poll(() => watcher.stderr).toMatch(/every 0.1 s.* 3 s past/);
  const next = w.run([task("b")], { project: "q" });
  await w.asked(3);
  await next.kill();
  await expect.poll(async () => (await w.status("q")).status).toBe("completed");
  await watcher.kill("SIGTERM");
  await watcher.exits(0);
});

test("a gateway that an error has ended leaves its work for the next, and an odd path in the config ends none", async () => {
  const w = await world(cast({ a: [never] }));
  const first = await gateway(w);
  await first.post("/v1/projects", plan(task("a")));
  await w.asked(1);
  await first.reconfigure({ agents: { list: [{ id: "writer", agentDir: "muster.json" }] } });
  await first.reconfigure({});
  inStore(w, "alter table inbound_messages rename to hidden");
  await first.exits(1);
  inStore(w, "alter table hidden rename to inbound_messages");
  await (await gateway(w)).reaches("p", "completed");
});

test("a proxy that is added to .env is used without a restart", async () => {
  const proxy = await serve((_, response) => response.end());
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => tunnels.push(url) && socket.destroy());
  const w = await world();
  const g = await gateway(w);
  await g.post("/v1/projects", plan(task("a")));
  await g.reaches("p", "completed");
  w.write(".muster/.env", `HTTP_PROXY=${proxy.url}`);
  await g.logs(/reloaded/);
  await g.reconfigure({
    notifyPolicy: "all",
    channels: { webhook: { url: "http://hook.invalid/" } },
  });
  await g.post("/v1/projects/p/rerun", { task: "a" });
  await expect.poll(() => [...tunnels, ...proxy.requests.map(({ url }) => url)].join()).toContain("hook.invalid");
});
