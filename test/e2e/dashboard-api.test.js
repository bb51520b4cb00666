// What the gateway does for the dashboard, without a browser.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { expect, test } from "vitest";
import { linkIn } from "../support/browser.js";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { call, cast, gate, never, write } from "../support/model.js";
import { command, KEY, snapshot, task, world } from "../support/world.js";

const follow = (link) => fetch(link, { redirect: "manual" });

test("a link signs in once, its cookie alone opens no data, and a new token ends it", async () => {
  const w = await world();
  expect((await w.muster("dashboard").exits(2)).stderr).toContain("muster gateway");
  const g = await gateway(w);
  const { link } = await w.muster("dashboard", "--json").exits(0);
  const signedIn = await follow(link);
  expect(signedIn.headers.get("cache-control")).toBe("no-store");
  expect(signedIn.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Lax/);
  const [cookie] = signedIn.headers.get("set-cookie").split(";");
  const [, key] = /name="dashboard-key" content="(.+?)"/.exec(await signedIn.text());
  const both = { cookie, "muster-dashboard-key": key };
  const cookieValue = cookie.split("=")[1];
  for (const spent of [link, ...[cookieValue, key, g.token()].map((secret) => `${g.url}/?signin=${secret}`)]) {
    const refused = await fetch(spent, { redirect: "manual", headers: { cookie } });
    expect([refused.status, refused.headers.get("set-cookie"), await refused.text()]).toEqual([303, null, ""]);
  }
  expect(await (await fetch(link)).text()).toContain("You are not signed in");

  const statusOf = async (route, headers, method) => (await fetch(g.url + route, { headers, method })).status;
  const page = await fetch(`${g.url}/projects/p`, { headers: { cookie } });
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers.get("content-security-policy")).not.toMatch(/unsafe|data:|\*/);
  const html = await page.text();
  expect(html).not.toContain("dashboard-key");
  const [script] = /\/assets\/\S+\.js/.exec(html);
  for (const route of ["/", script, "/v1/projects"]) {
    expect(await statusOf(route, both)).toBe(200);
    expect(await statusOf(route, {})).toBe(401);
    expect(await statusOf(route, { ...both, origin: "http://127.0.0.1:1" })).toBe(403);
  }
  expect(await statusOf("/assets/..%2F..%2Fmain.js", { cookie })).toBe(404);

  const { paths } = await g.get("/openapi.json");
  const routes = Object.entries({ ...paths, "/mcp": { post: {} } }).filter(([route]) => route !== "/healthz");
  const likeThePage = { cookie, origin: g.url, referer: `${g.url}/`, "sec-fetch-site": "same-origin" };
  const cookieAsAll = { ...likeThePage, "muster-dashboard-key": cookieValue, authorization: `Bearer ${cookieValue}` };
  for (const [route, methods] of routes)
    for (const method of Object.keys(methods))
      for (const headers of [likeThePage, cookieAsAll, { "muster-dashboard-key": key }])
        expect(await statusOf(route, headers, method), `${method} ${route}`).toBe(401);

  const kept = JSON.stringify(snapshot(w.root)) + g.stderr;
  for (const secret of [cookie, `=${key}`, link, linkIn(g.stdout)]) expect(kept).not.toContain(secret.split("=")[1]);

  await g.reconfigure({ gateway: { auth: { token: "another-token-of-some-length" } } });
  expect(await statusOf("/v1/projects", both)).toBe(401);
});

async function fileOf(g, path) {
  const headers = { authorization: `Bearer ${g.token()}` };
  return fetch(`${g.url}/v1/projects/p/file?${new URLSearchParams({ path })}`, { headers });
}

test("a file is a download that can run nothing, and no path or link leads out of the directory", async () => {
  const w = await world();
  await w.attempt();
  w.write("dir/子目录/页 #1.html", "<script>1</script>");
  w.write("outside.txt", "private");
  fs.symlinkSync(w.at("outside.txt"), w.at("dir/link.txt"));
  fs.symlinkSync(w.root, w.at("dir/up"));
  execFileSync("mkfifo", [w.at("dir/pipe")]);
  fs.truncateSync(w.write("dir/large", ""), 33 * 2 ** 20);
  const g = await gateway(w);

  const page = await fileOf(g, "子目录/页 #1.html");
  expect(await page.text()).toBe("<script>1</script>");
  expect(Object.fromEntries(page.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent("页 #1.html")}`,
    "content-security-policy": expect.stringContaining("sandbox"),
    "x-content-type-options": "nosniff",
  });
  const outside = ["../outside.txt", w.at("outside.txt"), "link.txt", "up/outside.txt", "up/.muster/gateway.token"];
  for (const path of [...outside, "子目录", "pipe", "a\0b"]) expect((await fileOf(g, path)).status, path).toBe(404);
  expect((await (await fileOf(g, "large")).json()).error).toContain("32 MB");
});

test("with worktrees a file comes from the project's branch", async (context) => {
  const w = await world(cast({ a: [write("list.txt", "new")] }));
  repository(context, w, { "list.txt": "old" });
  await w.run([task("a")], { isolation: "worktree" }).exits(0);
  const g = await gateway(w);
  expect(await (await fileOf(g, "list.txt")).text()).toBe("new");
  expect((await fileOf(g, ".git/config")).status).toBe(404);
});

test("a plan under review outlasts kill -9, runs nothing, refuses a bad edit and starts once", async () => {
  const held = gate();
  const w = await world(({ tools, user }) =>
    user.includes("discarded") ? never() : tools.includes("submit_plan") ? held : "done",
  );
  const first = await gateway(w);
  const submit = (g, request) => g.post("/v1/projects", { request, review: true });
  const { id } = await submit(first, "make it");
  await w.asked(1);
  await first.kill();
  await w.muster("resume").exits(0);
  held.open(call("submit_plan", { project: "p", level: "S", tasks: [task("a")] }));
  const g = await gateway(w);
  await expect.poll(() => g.get("/v1/requests")).toEqual([{ id, request: "make it", status: "review" }]);
  const { plan } = await g.get(`/v1/requests/${id}`);
  const start = (tasks) => g.request("POST", `/v1/requests/${id}/start`, { plan: { ...plan, tasks } });
  expect(await start([task("a", ["a"])])).toMatchObject({ status: 400 });
  expect(await g.get("/v1/projects")).toEqual([]);
  const starts = await Promise.all([start([task("b")]), start([task("b")])]);
  expect(starts.map(({ status }) => status).sort()).toEqual([202, 409]);
  await g.reaches("p", "completed");
  expect(w.model.of("a")).toEqual([]);

  const other = await submit(g, "to be discarded");
  await expect.poll(() => w.model.requests.at(-1).user).toContain("discarded");
  await g.request("DELETE", `/v1/requests/${other.id}`);
  await expect.poll(() => w.model.requests.at(-1).isClosed).toBe(true);
  expect(await g.get("/v1/requests")).toEqual([]);
});

test("the board names the longest chain, and why each task waits", async () => {
  const w = await world(never);
  const g = await gateway(w);
  const lasting = (estimateSeconds) => ({ estimateSeconds });
  const tasks = [
    task("short", [], lasting(10)),
    task("short-too", ["short"], lasting(10)),
    task("long", [], lasting(60)),
    command("end", "true", ["short-too", "long"]),
  ];
  await g.post("/v1/projects", { plan: { project: "p", tasks }, concurrency: 1 });
  await w.asked(1);
  const board = await g.get("/v1/projects/p/board");
  expect(board.criticalPath).toEqual(["long", "end"]);
  expect(board.tasks.map(({ waitingOn }) => waitingOn)).toEqual([
    { reason: "slot" },
    { reason: "dependencies", tasks: ["short"] },
    undefined,
    { reason: "dependencies", tasks: ["short-too", "long"] },
  ]);
});

test("a transcript says why a turn failed, and holds no secret", async () => {
  const w = await world(() => ({ status: 400, message: `no such model for ${KEY}` }));
  const g = await gateway(w);
  await g.post("/v1/sessions/agent:main:main/messages", { message: "hello" });
  const read = (from = 0) => g.get(`/v1/sessions/agent:main:main/transcript?from=${from}`);
  await expect.poll(read).toMatchObject({ error: expect.stringContaining("no such model") });
  const transcript = await read();
  expect(transcript.lines).toEqual([{ kind: "message", text: "hello" }]);
  expect(JSON.stringify(transcript)).not.toContain(KEY);
  expect((await read(transcript.next)).lines).toEqual([]);
  await g.post("/v1/sessions/agent:main:main/messages", { message: "/new" });
  expect((await read()).error).toBeUndefined();
});
