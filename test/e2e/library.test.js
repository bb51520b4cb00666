// The library, as the package exports it.
import { execFile } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { call, cast, inTurn, never } from "../support/model.js";
import { serve } from "../support/server.js";
import { task, world } from "../support/world.js";

const run = promisify(execFile);
const inRepository = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

async function homeOf(w) {
  const home = await (await import("../../dist/index.js")).openHome({ env: w.env });
  onTestFinished(home.close);
  return home;
}

test("the example compiles and runs against the packed package, which exports nothing else", async () => {
  const w = await world(({ user, results }) =>
    user.includes("below 100") && !user.includes("supplier") && results.length === 0
      ? call("stock_level", { item: "nuts" })
      : `Order: ${results}`,
  );
  // A copy with no `prepare`, which npm would run even with --ignore-scripts, under the other tests' feet.
  const { scripts: _, ...manifest } = JSON.parse(fs.readFileSync(inRepository("package.json"), "utf8"));
  w.write("source/package.json", manifest);
  for (const name of manifest.files) fs.cpSync(inRepository(name), w.at(`source/${name}`), { recursive: true });
  const tarball = (await run("npm", ["pack", "--silent"], { cwd: w.at("source") })).stdout.trim();
  const installed = w.at("app/node_modules/muster");
  w.write("app/package.json", { type: "module" });
  fs.mkdirSync(`${installed}/node_modules/@photostructure`, { recursive: true });
  await run("tar", ["xzf", w.at(`source/${tarball}`), "--strip-components=1", "-C", installed]);
  fs.symlinkSync(
    inRepository("node_modules/@photostructure/sqlite"),
    `${installed}/node_modules/@photostructure/sqlite`,
  );

  fs.copyFileSync(inRepository("examples/library/stock-report.ts"), w.at("app/main.ts"));
  const node = (...args) => run(process.execPath, args, { cwd: w.at("app"), env: w.env });
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", ""];
  await node(inRepository("node_modules/typescript/bin/tsc"), ...options, "main.ts");
  const { stdout, stderr } = await node("main.js");
  expect(stdout).toContain("restock is completed");
  expect(stderr).toMatch(/count \(research\) started[\s\S]*order \(writer\)/);
  expect(w.model.requests[1].results[0]).toContain('{"item":"nuts","count":35}');

  const probe = `const names = Object.keys(await import("muster"));
    const deep = await import("muster/dist/main.js").catch(({ code }) => code);
    console.log(names.join(), deep, process.listenerCount("SIGINT"))`;
  expect((await node("--input-type=module", "-e", probe)).stdout.trim()).toBe(
    "openHome ERR_PACKAGE_PATH_NOT_EXPORTED 0",
  );
});

test("a tool's arguments are checked, what it throws is its result, and a policy can deny it", async () => {
  const w = await world(cast({ a: [call("half", { n: "x" }), call("half", { n: 3 }), call("half", { n: 4 })] }), {
    agents: { entries: { writer: { tools: { deny: ["group:custom"] } } } },
  });
  const home = await homeOf(w);
  const half = {
    name: "half",
    description: "Halves",
    parameters: { type: "object", properties: { n: { type: "integer" } } },
    run: async ({ n }, { dir }) => (n % 2 ? Promise.reject(new Error("odd")) : [n / 2, dir]),
  };
  await home.addTool(half);
  for (const bad of [
    {},
    { name: "EXEC" },
    { name: "一半" },
    { name: "other", parameters: { n: "number" } },
    { name: "other", parameters: { type: "object", required: 1 } },
  ])
    await expect(home.addTool({ ...half, ...bad })).rejects.toMatchObject({ code: "invalid" });

  await home.run({ plan: { tasks: [task("a"), task("b", [], { agentId: "writer" })] }, dir: w.at("dir") });
  const wanted = ["/n must be integer", "odd", JSON.stringify([2, w.at("dir")])];
  expect(w.model.last("a").results).toEqual(wanted.map((text) => expect.stringContaining(text)));
  expect(w.model.last("b").tools).not.toContain("half");
});

test("close pauses the work, another home resumes it, and events and notifications arrive", async () => {
  const hook = await serve((_, response) => response.end());
  const w = await world(inTurn(never, "at last"), {
    channels: { webhook: { url: hook.url } },
    notifyPolicy: "project-complete",
  });
  const first = await homeOf(w);
  const running = first.run({ plan: { project: "p", tasks: [task("a")] } }).catch(({ code }) => code);
  await w.asked(1);
  await first.close();
  expect(await running).toBe("closed");
  await expect(first.resume("p")).rejects.toMatchObject({ code: "closed" });

  const second = await homeOf(w);
  const [events, none] = [[], []];
  second.onEvent((event) => events.push(event));
  second.onEvent((event) => none.push(event))();
  expect(await second.resume("p")).toMatchObject({ status: "completed", tasks: [{ result: "at last" }] });
  expect([events, none]).toMatchObject([[{ project: "p", taskId: "a", news: "done" }, { type: "project" }], []]);
  await second.close();
  expect(hook.requests.at(-1).body).toContain("at last");
});

test("a failure has a code, and cancel ends a tool that never returns", async () => {
  const w = await world(({ tools }) => (tools.includes("stall") ? call("stall", {}) : { status: 401 }));
  const home = await homeOf(w);
  const plan = { project: "p", tasks: [task("a")] };
  const codeOf = (work) => work.catch(({ code }) => code);
  expect(await codeOf(home.run({ plan, maxToken: 5 }))).toBe("invalid");
  expect(await codeOf(home.run({ request: "x" }))).toBe("unplanned");
  expect(await codeOf(home.resume("p"))).toBe("missing");

  const signals = [];
  home.addTool({ name: "stall", description: "", run: (_, context) => signals.push(context.signal) && never() });
  const running = home.run({ plan });
  await expect.poll(() => signals).toHaveLength(1);
  expect(await codeOf(home.decide("p", { type: "retry", taskId: "a" }))).toBe("untimely");
  expect([(await home.cancel("p")).status, (await running).status, signals[0].aborted]).toEqual([
    "cancelled",
    "cancelled",
    true,
  ]);
});
