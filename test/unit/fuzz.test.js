// Generated input against Muster's own parsers. FUZZ_RUNS=N and FUZZ_SEED=N run more, or other, cases.
import fc from "fast-check";
import JSON5 from "json5";
import { describe, expect, test } from "vitest";
import YAML from "yaml";
import { defectOf } from "../../src/agent/answers.ts";
import { loadConfig } from "../../src/config/config.ts";
import { expandVariables } from "../../src/config/expand.ts";
import { nextTime, scheduleOf } from "../../src/cron/schedule.ts";
import { intervalText } from "../../src/i18n/figures.ts";
import { costCap, durationMs, isMap, tokenCap } from "../../src/input/fields.ts";
import { extractJson } from "../../src/projects/checks/extract-json.ts";
import { readPlan } from "../../src/projects/plan/validate.ts";
import { firstWord } from "../../src/sessions/commands/slash.ts";
import {
  among,
  asWindowsSaves,
  expectReadable,
  garbled,
  holds,
  inherited,
  junk,
  mutated,
  outcomeOf,
  recasing,
  setUpFuzzing,
  shout,
  soup,
  withKeys,
  words,
} from "../support/fuzz.js";
import { folder, task } from "../support/world.js";

setUpFuzzing();

const sorted = (_, value) =>
  isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
/** `String` throws on it. */
const UNPRINTABLE = { toString: 1 };
/** A pattern that backtracks would take minutes over so many characters. */
const LONG = 300_000;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

describe("plan files", () => {
  const WRITERS = {
    "p.json": (plan) => JSON.stringify(plan, null, 2),
    "p.json5": (plan) => JSON5.stringify(plan, null, 2),
    "p.yaml": (plan) => YAML.stringify(plan),
  };
  const formats = among(...Object.keys(WRITERS));
  const IDS = [...words("a b B 1 1.10 007 no null 报告 __proto__ constructor toString"), "x: y"];
  const WORDS = words(
    "a b a.1 tasks id type dependsOn depends_on agentId coder reviews forEach itemOf task run outputs outputSchema $schema $ref # status done checkpoint command repeatable language deliverables notify ../x {{item}}",
  );

  const fields = fc.record(
    {
      description: among("x", "two\nlines\n", "写 # 一: 二"),
      onFailure: among("skip", "manual"),
      timeoutSeconds: among(1.5, 60),
      outputs: among(["a.md"], ["b/c.md", "d"]),
      repeatable: fc.boolean(),
    },
    { requiredKeys: ["description"] },
  );
  const plans = fc
    .uniqueArray(fc.record({ id: among(...IDS), fields, edges: fc.nat(31), link: among("", "reviews", "forEach") }), {
      selector: ({ id }) => id,
      minLength: 1,
      maxLength: 5,
    })
    .map((drawn) => ({
      goal: "g",
      retryLimit: 2,
      tasks: drawn.map(({ id, fields, edges, link }, index) => {
        const dependsOn = drawn.slice(0, index).flatMap((earlier, bit) => (edges & (1 << bit) ? [earlier.id] : []));
        // Beside a task "1" with items, "1.10" would be the id of one.
        const isLinked = link && dependsOn.length > 0 && id !== "1";
        const links = isLinked && { [link]: link === "reviews" ? dependsOn : dependsOn[0] };
        return task(id, dependsOn, { ...fields, ...links });
      }),
    }));

  async function reader() {
    const files = folder();
    const config = await loadConfig({ HOME: files.root });
    return (name, content) => outcomeOf(() => readPlan(files.write(name, content), config));
  }

  /** An accepted plan can be run to its end, and reads the same when it has been written out. */
  async function expectSound(read, { value }) {
    if (!value) return;
    const { plan, warnings } = value;
    warnings.forEach(expectReadable);
    const done = new Set();
    for (const _ of plan.tasks)
      for (const { id, dependsOn } of plan.tasks) if (dependsOn.every((other) => done.has(other))) done.add(id);
    expect(done.size).toBe(plan.tasks.length);
    expect(done.size).toBeGreaterThan(0);
    for (const one of [plan, ...plan.tasks]) expect(Object.getPrototypeOf(one)).toBe(Object.prototype);
    for (const { reviews = [] } of plan.tasks) expect(reviews.filter((id) => !done.has(id))).toEqual([]);
    expect(JSON.stringify((await read("p.json", plan)).value?.plan)).toBe(JSON.stringify(plan));
  }

  test("a valid plan reads the same in any format, letter case and line ending", async () => {
    const read = await reader();
    await holds([plans, formats, recasing], async (plan, name, recase) => {
      const clean = await read("p.json", plan);
      expect(clean).toMatchObject({ value: { plan, warnings: [] } });
      const tasks = plan.tasks.map((one) => ({
        ...one,
        agentId: recase(one.agentId),
        onFailure: one.onFailure && recase(one.onFailure),
      }));
      expect(await read(name, asWindowsSaves(WRITERS[name](withKeys({ ...plan, tasks }, recase))))).toEqual(clean);
    });
  });

  test("a plan with wrong values is refused, or is sound", async () => {
    const read = await reader();
    const examples = [
      { onFailure: "constructor" },
      { outputSchema: { $schema: UNPRINTABLE } },
      { outputs: ",".repeat(LONG) },
      { forEach: "a.".repeat(LONG) },
    ].map((fields) => [{ tasks: [task("a", [], fields)] }, "p.json"]);
    await holds(
      [mutated(plans, ...WORDS), formats],
      async (plan, name) => expectSound(read, await read(name, WRITERS[name](plan))),
      { examples },
    );
  });

  test("a plan with any edges is accepted only if it can be run to its end", async () => {
    const read = await reader();
    const ids = among(..."abcd");
    const tasks = fc.array(fc.tuple(ids, fc.array(ids, { maxLength: 2 })), { minLength: 1, maxLength: 4 });
    await holds([tasks], async (drawn) =>
      expectSound(read, await read("p.json", { tasks: drawn.map(([id, dependsOn]) => task(id, dependsOn)) })),
    );
  });

  test("a garbled file is refused, or is sound", async () => {
    const read = await reader();
    const syntax = [...words("&x *x <<: !!binary !!set !!omap ? --- .inf NaN Infinity 0x1F ~ // /*"), "\n  - ", ": "];
    const files = formats.chain((name) => fc.tuple(among(name), garbled(plans.map(WRITERS[name]), ...syntax)));
    await holds([files], async ([name, text]) => expectSound(read, await read(name, text)), {
      examples: [[["p.json", `{ tasks: [{ id: "a", description: "x", more: ${nested(8000)} }] }`]]],
    });
  });
});

describe("the config", () => {
  const SETTINGS = {
    language: "zh",
    models: {
      providers: {
        local: { baseUrl: "${URL}", apiKey: { source: "env", id: "KEY" }, headers: { a: "b" }, models: [{ id: "m" }] },
      },
    },
    agents: {
      defaults: { model: "local/m", maxSteps: 3, caps: { maxTokens: "50k", maxCost: 5 }, sandbox: { mode: "off" } },
      list: [{ id: "ops", default: true, workspace: "~/ops", runtime: { command: "x", env: { A: "b" } } }],
      entries: { coder: { tools: { profile: "full" } } },
    },
    tools: { exec: { passEnv: ["KEY"] } },
    team: { agents: { writer: { notify: { telegram: { chatId: 1 } } } }, dailySummary: { timezone: "UTC" } },
    bindings: [{ agentId: "ops", match: { channel: "discord" } }],
    channels: { discord: { accounts: { bot: { token: "t", allowFrom: ["1"] } } }, webhook: { url: "${URL}" } },
    mcp: { servers: { files: { command: "x", args: ["--api-key", "k"] } } },
    store: { gitRemote: "r" },
  };
  const WORDS = words("$include more.json id env source url main off ${KEY} ${UNSET} ${constructor} $${KEY} ~ _note");

  function loader() {
    const files = folder();
    return (settings, { env = "KEY=k\n", more = { language: "en" } } = {}) => {
      for (const [name, content] of Object.entries({ "muster.json": settings, ".env": env, "more.json": more }))
        files.write(`.muster/${name}`, content);
      return outcomeOf(() => loadConfig({ HOME: files.root }));
    };
  }

  function expectSound({ value: config }) {
    if (!config) return;
    config.warnings.forEach(expectReadable);
    const { members, defaultAgentId, bindings, commandEnv, accounts, agents, models, mcp } = config;
    for (const id of ["main", defaultAgentId, ...bindings.map(({ agentId }) => agentId)])
      expect(members.get(id)?.id).toBe(id);
    for (const id of members.keys()) expect(id).toMatch(/^[^\s./\\:]+$/);
    for (const value of Object.values(commandEnv)) expect(value ?? "").toBeTypeOf("string");
    expect(JSON.stringify([accounts, agents, models, mcp])).not.toMatch(/\[native code\]|\[object |\$\{undefined\}/);
  }

  test("wrong values are refused, or the config is sound", async () => {
    const load = loader();
    const examples = [
      { language: { "${constructor}": [] } },
      { language: "constructor" },
      { $include: UNPRINTABLE },
      { agents: { defaults: { caps: { maxTokens: UNPRINTABLE } } } },
      { tools: { exec: { passEnv: "constructor" } } },
      { models: { providers: { a: { apiKey: {} } } } },
      { models: { providers: { a: { apiKey: { id: UNPRINTABLE } } } } },
    ].map((settings) => [settings]);
    await holds([mutated(among(SETTINGS), ...WORDS)], async (settings) => expectSound(await load(settings)), {
      examples,
    });
  });

  test("garbled files are refused, or the config is sound", async () => {
    const load = loader();
    const settings = fc.oneof(among(JSON5.stringify(SETTINGS)), garbled(among(JSON5.stringify(SETTINGS)), ...WORDS));
    const env = garbled(among('KEY=k\nexport URL="u"\n# note\n'), "=", "\n", "export ", "KEY", "MUSTER_STORE_URL=");
    await holds([settings, env], async (text, env) => expectSound(await load(text, { env })), {
      examples: [[`{ more: ${nested(8000)} }`, ""]],
    });
  });

  test("letter case, line endings and moving keys into an included file make no difference", async () => {
    const load = loader();
    const meaning = ({ value }) => JSON.stringify({ ...value, files: [], warnings: value.warnings.length }, sorted);
    await holds(
      [fc.subarray(Object.keys(SETTINGS)), recasing, fc.oneof(among("a"), inherited)],
      async (moved, recase, name) => {
        const settings = { ...SETTINGS, mcp: { servers: { [name]: { command: "x" } } } };
        const env = `KEY=k\n# note\nURL="u"\n`;
        const clean = await load(settings, { env });
        const NAMES = new Set([name, ...words("a A")]);
        const entries = Object.entries(withKeys(settings, (key) => (NAMES.has(key) ? key : recase(key))));
        const part = (isMoved) => entries.filter(([key]) => moved.map(recase).includes(key) === isMoved);
        const saved = (pairs) => asWindowsSaves(JSON.stringify(Object.fromEntries(pairs), null, 2));
        const own = [[recase("$include"), "more.json"], ...part(false)];
        if (moved.includes("mcp")) own.push([recase("mcp"), { [recase("servers")]: {} }]);
        const split = await load(saved(own), { env: asWindowsSaves(env), more: saved(part(true)) });
        expect(meaning(split)).toEqual(meaning(clean));
      },
      {
        runs: 3,
        most: 200,
        examples: [
          [["mcp"], shout, "a"],
          [["mcp"], (word) => word, "constructor"],
        ],
      },
    );
  });

  test("a variable is filled once with its very value, and all other text stays", async () => {
    const plain = soup("a", "{", "}").filter((text) => !text.includes("$"));
    const name = fc.oneof(among("A", "a_1"), inherited);
    await holds(
      [plain, name, soup("${A}", "$&", "$1", "$$").filter(Boolean)],
      (text, name, value) => {
        const [variable, env] = [`\${${name}}`, { [name]: value }];
        expect(expandVariables(text + variable + text, env)).toBe(text + value + text);
        expect(expandVariables(`${text}$${variable}`, env)).toBe(text + variable);
        expect(expandVariables(text + variable, {})).toBe(text + variable);
      },
      { examples: [["", "__proto__", "x"]] },
    );
  });
});

describe("small values", () => {
  const wide = (text) => text.replace(/[!-~]/g, (char) => String.fromCharCode(char.charCodeAt(0) + 0xfee0));

  test("the first word of a command and the rest lose nothing but quotes and the space between them", () =>
    holds([soup("a", " ", '"', "b c")], (text) => {
      const [word, rest] = firstWord(text);
      const bare = (part) => part.replace(/[\s"“”]/g, "");
      expect(bare(word + rest)).toBe(bare(text));
      expect(text.trim().endsWith(rest)).toBe(true);
    }));

  test("a duration reads back as it is shown, and is otherwise whole milliseconds or nothing", () =>
    holds(
      [fc.integer({ min: 1, max: 999_999 }), recasing, soup(..."smhdw15. ", "min", "小时")],
      (seconds, recase, typed) => {
        expect(durationMs(wide(recase(intervalText(seconds * 1000))))).toBe(seconds * 1000);
        expect(durationMs(`${seconds} 5m`)).toBeUndefined();
        const ms = durationMs(typed) ?? 0;
        expect(Number.isSafeInteger(ms) && ms >= 0).toBe(true);
      },
      { examples: [[1, shout, ""]] },
    ));

  test("a cap is the amount that was typed, and only `off` lifts it", () =>
    holds(
      [fc.integer({ min: 1, max: 1e9 }), junk(..."015.,_km万$", "off", "e-9")],
      (amount, given) => {
        for (const typed of [amount, amount.toLocaleString("en"), wide(`${amount / 1000}K`), `${amount / 1e4}万`])
          expect(tokenCap.parse(typed)).toBe(amount);
        expect(costCap.parse(`$${amount / 100}`)).toBe(amount / 100);
        for (const cap of [tokenCap, costCap]) {
          const { data } = cap.safeParse(given);
          if (data === 0) expect(given === false || given.trim() === "off").toBe(true);
          else if (data !== undefined) expect(data > 0 && typeof given !== "object").toBe(true);
        }
      },
      { examples: [UNPRINTABLE, [5], `${"1".repeat(LONG)}!`].map((given) => [1, given]) },
    ));

  test("JSON is found in a fence or among sentences, and what is found is in the text", () =>
    holds(
      [fc.array(junk("a", "```", "[1]", "[a](b)"), { maxLength: 2 }), among(0, 2), soup(...'[]{}"1,\n', "```")],
      (items, indent, noise) => {
        const text = JSON.stringify({ items }, null, indent);
        for (const result of [
          `See [1]:\n\`\`\`json\n${text}\n\`\`\`\nDone.`,
          `Here:\n${text}\nDone.`,
          `It is ${text}.`,
        ])
          for (const saved of [result, asWindowsSaves(result)])
            expect(JSON.stringify(extractJson(saved)?.value)).toBe(JSON.stringify({ items }));
        const found = extractJson(noise);
        if (!found) return;
        expect(noise).toContain(found.text);
        expect(JSON.stringify(found.value)).toBe(JSON.stringify(JSON.parse(found.text)));
      },
      {
        examples: [
          [[], 0, nested(20_000)],
          [["\u2028[1]\u2028"], 0, ""],
        ],
      },
    ));

  test("a call that is written as text is told from other answers, fenced or not", () => {
    const flawIn = (text) => defectOf({ finish: "stop", parts: [{ type: "text", text }] }, { toolNames: ["write"] });
    return holds(
      [among("", "json"), fc.string({ unit: among(..." \t\r\n") })],
      (language, gap) => {
        const fenced = (text) => `\`\`\`${language}${gap}${text}${gap}\`\`\``;
        expect(flawIn(fenced('{"name": "write", "arguments": {}}'))).toBe("call-as-text");
        expect(flawIn(`${fenced("{}")} is all.`)).toBeUndefined();
      },
      { examples: [["json", "\n".repeat(20_000)]] },
    );
  });

  test("a schedule is refused, or is next due in the future", () => {
    const NOW = Date.UTC(2026, 2, 8, 6, 30);
    const field = among(...words("* * * * * 0 1 2 31 60 */5 */0 5-1 1-5 1,2 L 1W 5#2 5L MON feb ? -1"));
    const timings = fc.oneof(
      fc.record({ cron: fc.array(field, { minLength: 4, maxLength: 7 }).map((fields) => fields.join(" ")) }),
      fc.record({ cron: garbled(among("0 9 * * 1-5", "@daily"), "*", " ") }),
      fc.record({ every: soup(..."smhdw015.") }),
      fc.record({ at: garbled(among("2027-02-28 09:30", "2027-03-14T02:30:00+08:00", "23:59", "+90m"), ..."0369") }),
      fc.record({ at: fc.tuple(fc.nat(30), fc.nat(70)).map(([hour, minute]) => `2027-02-28 ${hour}:${minute}`) }),
      fc.record({ at: soup(..."+0smh") }),
    );
    return holds([timings, among("UTC", "America/New_York")], async (timing, tz) => {
      const { value: schedule } = await outcomeOf(() => scheduleOf({ ...timing, tz }, NOW));
      if (!schedule || schedule.at === NOW) return;
      const due = nextTime(schedule, NOW);
      expect(new Date(due).getTime()).toBeGreaterThan(NOW);
      expect(nextTime(schedule, due) ?? Number.POSITIVE_INFINITY).toBeGreaterThan(due);
    });
  });
});
