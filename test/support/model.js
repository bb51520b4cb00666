// A scripted model that speaks OpenAI's chat completions, and refuses what providers refuse.
import { complaintAbout } from "./rules.js";
import { sendEvents, serve } from "./server.js";

export const call = (name, input, id) => ({ calls: [{ name, input, id }] });
export const exec = (command, more) => call("exec", { command, ...more });
export const fail = (reason) => call("task_fail", { reason });
export const write = (path, content) => call("write", { path, content });
export const requestChanges = (taskId, feedback) => call("request_changes", { taskId, feedback });
export const approve = (summary = "approved", criteria) => call("approve_work", { summary, criteria });
export const partial = (result, ...missing) => call("task_partial", { result, missing });
export const ask = (question, ...options) => call("ask_user", { question, options });
export const planOf = (tasks, more) => call("submit_plan", { project: "p", level: "M", tasks, ...more });
/** Opens the last file that the reviewer's diff has not deleted. */
export const LOOK = ({ user }) =>
  call("read", { path: [...user.matchAll(/^\+\+\+ b\/(.+)/gm)].at(-1)?.[1].trim() ?? "." });
/** Gives this approval, but tries the work when it is told to. */
export const trying = (approval) => (request) => {
  if (!request.latest?.includes("this approval would prove nothing")) return approval;
  return request.latest.includes("With exec") ? exec("node -p 6*7") : LOOK(request);
};
/** The answer with which a task passes: a reviewer has to approve. */
export const pass = (request, text) =>
  request.tools?.includes("approve_work") ? trying(approve(text))(request) : text;
export const never = () => new Promise(() => {});

/** Gives these answers in turn, and then "finished". */
export const inTurn =
  (...answers) =>
  (request) => {
    const answer = answers[request.number - 1] ?? pass(request, "finished");
    return typeof answer === "function" ? answer(request) : answer;
  };

/** Writes the file that the task is told must exist, and then gives this answer. */
export const writesItsOutputs =
  (answer) =>
  ({ user, results }) =>
    results.length > 0 ? answer : write(/must exist: ([^\s<]+)/.exec(user)[1], "text");

export const spawn = (name, more) => ({ name: "sessions_spawn", input: { task: `do ${name}`, label: name, ...more } });
export const calls = (...made) => ({ calls: made });
export const YIELD = call("sessions_yield", {});

/** Each named conversation gets its own answers in turn. Any other says that it is done. */
export function cast(scripts) {
  return (request) => {
    const script = scripts[request.task] ?? (() => pass(request, `${request.task} is done`));
    return (Array.isArray(script) ? inTurn(...script) : script)(request);
  };
}

/** The planner gets these answers in turn, whichever of its runs asks. */
export function planning(answers, team = cast({})) {
  const left = [...answers];
  return (request) => {
    const answer = request.tools.includes("submit_plan") ? left.shift() : team;
    return typeof answer === "function" ? answer(request) : answer;
  };
}

/** Answers by what the last message says. Any other is echoed. */
export const reacting =
  (reactions = {}) =>
  (request) => {
    const [, answer = `echo ${request.latest}`] =
      Object.entries(reactions).find(([part]) => request.latest.includes(part)) ?? [];
    return typeof answer === "function" ? answer(request) : answer;
  };

/** The results of session tools in a request. */
export const answersIn = ({ results }) =>
  results.map((text) => JSON.parse(text.replace(/^<muster-data>|<\/muster-data>$/g, "")));
export const times = (text, part) => text.split(part).length - 1;

/** A promise that the test settles: a model call that returns it is held until `open` is called. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

/** An answer that the test writes piece by piece. */
export function dictation() {
  const begun = gate();
  const send = async (choice) => (await begun).write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
  return {
    raw(response) {
      sendEvents(response, []);
      begun.open(response);
    },
    say: (content) => send({ delta: { content } }),
    end: () => send({ delta: {}, finish_reason: "stop" }).then(async () => (await begun).end("data: [DONE]\n\n")),
  };
}

const SITUATION = /\s*<muster-note>Today is [\s\S]*?<\/muster-note>/g;

function summarise(request, earlier) {
  const body = JSON.parse(request.body);
  const textOf = ({ content }) =>
    (Array.isArray(content) ? content.map(({ text = "" }) => text).join("") : content)?.replace(SITUATION, "");
  const texts = (role) => body.messages.filter((message) => message.role === role).map(textOf);
  const [first] = texts("user");
  const task = first?.startsWith("A team says")
    ? "last-review"
    : first?.startsWith("A project has come to rest")
      ? undefined
      : /\bdo (\S+)/.exec(first)?.[1];
  return {
    body,
    task,
    headers: request.headers,
    bytes: Buffer.byteLength(request.body),
    receivedAt: Date.now(),
    model: body.model,
    system: texts("system").join(""),
    user: texts("user").join("\n"),
    /** The last message, of whichever role. */
    latest: textOf(body.messages.at(-1)),
    /** The notes on where and when it works, which the texts above leave out. */
    situations: body.messages.flatMap(({ content }) => String(content).match(SITUATION) ?? []),
    pictures: body.messages
      .flatMap(({ content }) => (Array.isArray(content) ? content : []))
      .flatMap((part) => part.image_url?.url ?? []),
    results: texts("tool"),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    /** Counts the requests of this task, from 1, across attempts. */
    number: earlier.filter((other) => other.task === task).length + 1,
  };
}

export function chunksOf(
  { text, reasoning, calls = [], finish = calls.length > 0 ? "tool_calls" : "stop", usage = [100, 10] },
  serial,
) {
  const toolCalls = calls.map(({ name, input, id = `c${serial}` }, index) => ({
    index,
    id,
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const deltas = [
    { reasoning_content: reasoning },
    { content: text },
    ...toolCalls.map((one) => ({ tool_calls: [one] })),
  ];
  const counted = usage && {
    prompt_tokens: usage[0],
    completion_tokens: usage[1],
    prompt_tokens_details: { cached_tokens: usage[2] },
  };
  return [
    ...deltas.map((delta) => ({ choices: [{ delta }] })),
    { choices: [{ delta: {}, finish_reason: finish }], usage: counted },
  ];
}

/**
 * `script(request)` gives a text, or `{ text, reasoning, calls, finish, usage }`, or `{ status, message, code, headers }`
 * for a failure, or `{ raw(response) }` to write the response itself.
 */
export async function scriptedModel(script) {
  const requests = [];
  const { url } = await serve(async (incoming, response) => {
    const request = summarise(incoming, requests);
    requests.push(request);
    response.on("close", () => {
      request.isClosed = true;
    });
    const complaint = complaintAbout("chat", request.body);
    request.isMalformed = complaint !== undefined;
    const given = complaint ? { status: 400, message: complaint } : await script(request);
    const answer = typeof given === "string" ? { text: given } : given;
    if (answer.raw) return answer.raw(response);
    if (answer.status) {
      response.writeHead(answer.status, answer.headers);
      return response.end(
        JSON.stringify({ error: { message: answer.message ?? "scripted failure", code: answer.code } }),
      );
    }
    sendEvents(response, chunksOf(answer, requests.length));
    response.end("data: [DONE]\n\n");
  });
  return {
    url,
    requests,
    last: (task) => requests.findLast((request) => request.task === task),
    of: (task) => requests.filter((request) => request.task === task),
  };
}
