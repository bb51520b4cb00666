// The pure decisions about sessions, and the table of a project's phases.
import { describe, expect, test } from "vitest";
import { nextPhase } from "../../src/projects/lifecycle.ts";
import { onKill, onTurnEnd, onTurnStart, wakeIfReady } from "../../src/sessions/lifecycle.ts";

const [MESSAGE, STEER, ANNOUNCE, SILENCE] = ["message", "steer", "announce", "silence"].map((kind) => ({ kind }));
const SEND = { kind: "send", sendId: "s" };
const [SUCCESS, ERROR] = [
  { status: "success", result: "done" },
  { status: "error", error: "no" },
];
const ASLEEP = { state: "waiting", wait: { for: "inbox" } };
const RUNNING = { state: "running" };

const stateOf = ({ depth = 0, awaits = null, run, ...rest }) => ({
  ...{ inbox: [], awaitedChildren: 0, sendIds: [], ...rest },
  session: { depth, awaits, settings: {} },
  run: run && { depth, ...run },
});
const typesOf = (effects) => effects.map(({ type }) => type);

describe("a session between turns", () => {
  test.each([
    ["a message starts a chat run", { inbox: [MESSAGE] }, "chat"],
    ["a send to a sub-agent is answered to the sender alone", { depth: 1, inbox: [SEND] }, "send"],
    ["a steer starts a run that its parent is told of", { depth: 1, inbox: [STEER] }, "subagent"],
    [
      "an announce wakes one that waits for any child",
      { awaits: "any", inbox: [ANNOUNCE], awaitedChildren: 1 },
      "chat",
    ],
    ["the last child wakes one that waits for all, even in silence", { awaits: "all", inbox: [SILENCE] }, "chat"],
  ])("%s", (_, state, type) => {
    expect(wakeIfReady(stateOf(state))).toEqual([{ type: "start-run", kind: { type } }]);
  });

  test.each([
    ["silence alone", { inbox: [SILENCE] }],
    ["one of several children that it waits for", { awaits: "all", inbox: [ANNOUNCE], awaitedChildren: 1 }],
    ["a message during its turn", { run: RUNNING, inbox: [MESSAGE] }],
    ["a message while it waits for a reply", { run: { state: "waiting", wait: { for: "reply" } }, inbox: [MESSAGE] }],
  ])("is not woken by %s", (_, state) => {
    expect(wakeIfReady(stateOf(state))).toEqual([]);
  });

  test("a run that is asleep is queued again, and no second one starts", () => {
    expect(typesOf(wakeIfReady(stateOf({ run: ASLEEP, inbox: [MESSAGE] })))).toEqual(["requeue"]);
  });
});

describe("the start of a turn", () => {
  const readBy = (state, isFirstTurn) => onTurnStart(stateOf({ run: RUNNING, ...state }), isFirstTurn)[0].messages;

  test("reads one message, and all steers and announces", () => {
    expect(readBy({ inbox: [SEND, MESSAGE, STEER, ANNOUNCE] }, true)).toEqual([SEND, STEER, ANNOUNCE]);
  });

  test("puts the results that the run has waited for before a new message", () => {
    expect(readBy({ awaits: "all", inbox: [MESSAGE, ANNOUNCE] }, false)).toEqual([ANNOUNCE]);
  });
});

describe("the end of a turn", () => {
  const endOf = (state, end) => typesOf(onTurnEnd(stateOf({ run: RUNNING, ...state }), end, 0));

  test("a sub-agent's answer waits for its children", () => {
    expect(endOf({ depth: 1, awaitedChildren: 1 }, SUCCESS)).toEqual(["suspend", "set-awaits"]);
  });

  test("a steer that has come meanwhile gets another turn of the same run", () => {
    expect(endOf({ inbox: [STEER] }, SUCCESS)).toEqual(["suspend", "requeue"]);
  });

  test("an aside is answered, and the run goes on waiting", () => {
    const state = { run: { ...RUNNING, aside: { sendId: "s" } }, awaits: "all", awaitedChildren: 1 };
    expect(endOf(state, SUCCESS)).toEqual(["suspend", "answer-send"]);
  });

  test("a follow-up becomes a run before the parent is told", () => {
    expect(endOf({ depth: 1, inbox: [MESSAGE] }, SUCCESS).slice(-2)).toEqual(["start-run", "report"]);
  });

  test("a sub-agent that fails takes its descendants along, and a chat does not", () => {
    expect(endOf({ depth: 1 }, ERROR)).toContain("kill-descendants");
    expect(endOf({}, ERROR)).toEqual(["end-run", "report"]);
  });
});

test("a kill answers the sends that were read and those that were not, and starts nothing", () => {
  const effects = onKill(stateOf({ run: RUNNING, inbox: [MESSAGE, SEND], sendIds: ["read"] }), ERROR, false);
  expect(effects.flatMap(({ sendId }) => sendId ?? [])).toEqual(["read", "s"]);
  expect(typesOf(effects)).not.toContain("start-run");
});

describe("a project's phase", () => {
  const after = (...events) => events.reduce((phase, event) => phase && nextPhase(phase, event), "planning");

  test("goes round again when a person decides something after the report", () => {
    expect(after("propose", "start", "drain", "report", "change", "drain", "report")).toBe("idle");
  });

  test("allows no report of work that has changed since it drained", () => {
    expect(after("start", "drain", "change", "report")).toBeUndefined();
  });

  test("allows no second start, and none after a cancel", () => {
    expect([after("start", "start"), after("propose", "cancel", "start")]).toEqual([undefined, undefined]);
  });
});
