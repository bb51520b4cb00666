import { expect, test } from "vitest";
import { oneMachine } from "../support/cluster.js";
import { calls, cast, exec, gate, never, spawn, times, YIELD } from "../support/model.js";
import { sendEvents } from "../support/server.js";
import { terminal } from "../support/terminal.js";
import { isAlive, needs, world } from "../support/world.js";

test("a target is a number, a run id or any unique part of a name, and otherwise the candidates are listed", async () => {
  const w = await world(
    cast({ boss: [calls(spawn("行业文章", { taskName: "article_industry" }), spawn("article two")), YIELD] }),
  );
  await w.say("do boss").exits(0);
  const runId = /^1\..* (\w{8})$/m.exec(await w.slash("/subagents list"))[1];
  for (const target of ["1", "#1", runId, "INDUSTRY", "行业"])
    expect(await w.slash(`／SubAgents info ${target}`)).toMatch(/^行业文章.*succeeded[\s\S]*\.jsonl\n行业文章 is done/);
  expect(await w.slash('/subagents log "article two" 1')).toBe("agent: article is done");
  for (const [command, answer] of [
    ["/subagents kill article", /matches several[\s\S]*1\. 行业文章[\s\S]*2\. article two/],
    ["/subagents steer 9 go", /No sub-agent matches[\s\S]*1\. 行业文章/],
    ["/subagents send 1", /Write it as/],
    ["/subagnts", /Did you mean \/subagents/],
  ]) {
    expect((await w.say(command).exits(2)).stderr).toMatch(answer);
  }
  expect(await w.slash("/tools")).toContain("team_dispatch");
  expect(w.model.of("boss")).toHaveLength(3);
  await w.say("/etc/hosts is not a command").exits(0);
  expect(w.model.last("boss").user).toContain("/etc/hosts");
});

test("a steer gives a finishing child one more turn, and a send is a follow-up after it", async () => {
  const held = gate();
  const w = await world(cast({ boss: [calls(spawn("kid")), YIELD], kid: [() => held, "steered", "followed up"] }));
  const running = w.say("do boss");
  await w.asked(3);
  await w.slash("/subagents send kid and then this");
  await w.slash("/subagents steer kid turn\nleft");
  held.open("unsteered");
  await running.exits(0);
  expect(w.model.of("kid").map(({ user }) => user.match(/turn\nleft|and then/g)?.join())).toEqual([
    undefined,
    "turn\nleft",
    "turn\nleft,and then",
  ]);
  expect(w.model.last("boss").user.match(/\w*steered|followed up/g)).toEqual(["steered", "followed up"]);
});

test("kill ends a child with its descendants and their processes, and the requester hears once", async () => {
  const w = await world(
    cast({
      boss: [calls(spawn("lead")), YIELD],
      lead: [calls(spawn("worker")), YIELD],
      worker: [exec("echo $$ > p; mv p pid; sleep 600")],
    }),
    { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } },
  );
  const running = w.say("do boss", "--dir", "dir");
  await expect.poll(() => w.has("dir/pid")).toBe(true);
  await w.slash("/subagents kill all");
  await running.exits(0);
  expect(times(w.model.last("boss").user, "Status: killed")).toBe(1);
  await expect.poll(() => isAlive(w.read("dir/pid"))).toBe(false);
  expect(await w.slash("/subagents kill lead")).toContain("already ended");
});

test("/stop ends the turn and its children, and nothing wakes it", async () => {
  const w = await world(cast({ boss: [calls(spawn("kid")), never], kid: never }));
  const running = w.say("do boss");
  await w.asked(3);
  await w.slash("/stop");
  expect(await running.exits(1)).toMatchObject({ status: "error", error: "Stopped." });
  expect([await w.muster("resume", "--json").exits(0), w.model.requests.length]).toEqual([[], 3]);
});

oneMachine("a spawn by hand returns at once, obeys the limits, and runs when someone drives", async () => {
  const w = await world(undefined, { agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } });
  const spawning = w.say("/subagents spawn Coder do kid --thinking high --model test/cheap");
  await spawning.exits(0);
  expect([spawning.stderr, w.model.requests]).toEqual([expect.stringContaining("muster resume"), []]);
  expect((await w.say("/subagents spawn coder more").exits(2)).stderr).toContain("maxChildrenPerAgent");
  await w.muster("resume").exits(0);
  expect(w.model.of("kid")[0]).toMatchObject({
    model: "cheap",
    body: { reasoning_effort: "high" },
    user: expect.stringMatching(/^do kid\n/),
  });
});

test("/focus sends the chat to a child until /unfocus or until the binding lapses", async () => {
  const w = await world(
    cast({
      boss: [calls(spawn("kid", { mode: "session" })), YIELD, "boss 1", "boss 2", "boss 3"],
      kid: ["kid 1", "kid 2"],
    }),
  );
  await w.say("do boss").exits(0);
  const lines = [
    "\ufeff/focus kid",
    "to the child",
    "/agents",
    "/session idle",
    "/session max-age 1h30m",
    "/unfocus",
    "to the boss",
    "/focus 1",
    "/session max-age 0.001s",
  ];
  const { stdout } = await w.muster("chat").input(lines.join("\r\n")).exits(0);
  expect(stdout).toMatch(
    /go to kid\.\nkid 2\n1\. kid.*\n.*go to kid\.\n.*24h 0m.*\n.*1h 30m.*\n.*agent:main:main\.\nboss 2\n/,
  );
  expect((await w.say("lapsed").exits(0)).reply).toBe("boss 3");
  expect(w.model.last("boss").user).not.toContain("kid 2");
  w.configure({ session: { threadBindings: { enabled: false } } });
  expect((await w.say("/focus kid").exits(2)).stderr).toContain("threadBindings");
});

oneMachine(
  "on a terminal the chat streams, shows the children while the person types, and shows announces",
  async (context) => {
    needs(context, "tmux");
    const [kid, rest] = [gate(), gate()];
    const streamed = {
      async raw(response) {
        sendEvents(response, [{ choices: [{ delta: { content: "第一行\nfirst half" } }] }]);
        await rest;
        response.end(
          `data: ${JSON.stringify({ choices: [{ delta: { content: ", second half" }, finish_reason: "stop" }] })}\n\n`,
        );
      },
    };
    const w = await world(cast({ boss: [calls(spawn("kid")), YIELD, streamed], kid: () => kid }));
    const screen = terminal(w, w.root, "chat");
    await screen.shows(/Ctrl-D leaves/);
    screen.type("do boss", "Enter");
    await screen.shows(/└ kid \(main\) +running +[\d.]+s +step 1: thinking\n>/);
    screen.type("/subagents li");
    kid.open("the result");
    await screen.shows(/kid succeeded: the result\n第一行\nfirst half\n.*\n> \/subagents li/);
    rest.open();
    await screen.shows(/first half, second half\n> \/subagents li/);
    screen.type("st", "Enter");
    await screen.shows(/> \/subagents list\n1\. kid/);
    screen.type("C-d");
    await screen.shows(/exit 0/);
    expect([times(screen.text(), "第一行"), times(screen.text(), "●"), times(screen.text(), "> do boss")]).toEqual([
      1, 0, 1,
    ]);
  },
);
