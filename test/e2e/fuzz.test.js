// Generated input against a running engine. FUZZ_RUNS=N and FUZZ_SEED=N run more, or other, cases.
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { openEngine } from "../../src/engine.ts";
import { isSlashCommand } from "../../src/sessions/commands/slash.ts";
import { keyOf } from "../../src/sessions/keys.ts";
import { childSessions } from "../../src/sessions/store/sessions.ts";
import { among, holds, outcomeOf, recasing, setUpFuzzing, shout, soup, words } from "../support/fuzz.js";
import { scriptedModel } from "../support/model.js";
import { folder } from "../support/world.js";

setUpFuzzing();

describe("a chat", () => {
  async function newEngine() {
    const files = folder();
    const model = await scriptedModel(() => "done");
    files.write(".muster/muster.json", {
      models: { providers: { test: { baseUrl: `${model.url}/v1`, models: [{ id: "m", contextWindow: 9000 }] } } },
      agents: { defaults: { model: "test/m", sandbox: { mode: "off" } } },
    });
    const engine = await openEngine(await loadConfig({ HOME: files.root }));
    onTestFinished(() => engine.close());
    return engine;
  }

  test("a session's key names that session, however it is typed", async () => {
    const engine = await newEngine();
    const keys = soup(...words("agent: agent:main: agent:coder: main MAIN coder : subagent: cron: é e\u0301"));
    await holds(
      [keys, among(undefined, "coder", "Main", "constructor"), recasing],
      async (typed, agent, recase) => {
        const open = (sessionKey) => outcomeOf(() => engine.sessions.open({ agent, sessionKey }));
        const { value: session } = await open(typed);
        expect((await open(` ${typed}\r\n`)).value?.key).toBe(session?.key);
        if (!session) return;
        const [, id, name] = /^agent:([^:]+):(.+)$/s.exec(session.key) ?? [];
        expect(id).toBe(session.agentId);
        expect(keyOf(engine.config, { sessionKey: `${recase(`agent:${id}:`)}${name}` }).key).toBe(session.key);
      },
      { examples: ["", "notes", "agent:main:", "a\u2028b"].map((typed) => [typed, undefined, shout]) },
    );
  });

  test("a slash command is answered or refused, and alike in any letter case", async () => {
    const engine = await newEngine();
    const { key } = await engine.sessions.open({});
    await engine.slash(key, "/subagents spawn coder first");
    const verbs = among(
      ...words("subagents focus unfocus agents session tools status approve reject constructor"),
      ...words("list info log kill send steer spawn constructor").map((verb) => `subagents ${verb}`),
      ...words("idle max-age").map((verb) => `session ${verb}`),
    );
    const rest = soup(" ", " ", ...words('1 #1 first "first" all coder off 90m --model --thinking test/m high'));
    // The command's change is made, to see that it can be, and then taken back.
    class Undo extends Error {}
    const commit = async (change) => {
      let result;
      await engine.store
        .transact(async (tx) => {
          result = await change(tx);
          throw new Undo();
        })
        .catch((error) => error instanceof Undo || Promise.reject(error));
      return result;
    };
    await holds([verbs, rest, recasing], async (verb, rest, recase) => {
      const answerTo = async (text) => {
        expect(isSlashCommand(text)).toBe(true);
        const { value, refusal } = await outcomeOf(() => engine.slash(key, text, commit));
        return [value, refusal].map((said) => said?.toLowerCase().replace(/[\da-f]{8}|[\d.]+m?s\b/g, ""));
      };
      const plain = await answerTo(`/${verb} ${rest}`);
      expect(plain.join("")).not.toMatch(/^$|undefined|native code/);
      expect(await answerTo(`\ufeff／${recase(verb)}\u3000${rest}\r\n`)).toEqual(plain);
    });
  });

  test("the flags of a spawn are no part of its task, in any order and letter case", async () => {
    const engine = await newEngine();
    const flags = fc.shuffledSubarray([
      ["model", "test/m"],
      ["thinking", "high"],
    ]);
    let count = 0;
    await holds(
      [among("go", "explain --model x to me"), flags, recasing, among(" ", "=", "\u3000", "\t")],
      async (brief, flags, recase, gap) => {
        const { key } = await engine.sessions.open({ sessionKey: `chat ${count++}` });
        const typed = flags.map(([name, value]) => ` --${recase(name)}${gap}${value}`).join("");
        await engine.slash(key, `/subagents spawn coder ${brief}${typed}`);
        const [{ settings }] = await childSessions(engine.store.db, key);
        const { label, model, thinking } = settings;
        expect({ label, model, thinking }).toEqual({ label: brief, ...Object.fromEntries(flags) });
      },
      { runs: 2, most: 200, examples: [["go", [["model", "test/m"]], shout, "\u3000"]] },
    );
  });
});
