import { agentInputsEn } from "./agent-inputs.ts";
import { channelsEn } from "./channels.ts";
import { chatsEn } from "./chats.ts";
import { checksEn } from "./checks.ts";
import { clusterEn } from "./cluster.ts";
import { dashboardEn } from "./dashboard.ts";
import { deliveryEn } from "./delivery.ts";
import { dialogueEn } from "./dialogue.ts";
import { evalEn } from "./eval.ts";
import { helpEn } from "./help.ts";
import { historyEn } from "./history.ts";
import { homeEn } from "./home.ts";
import { modelEn } from "./model.ts";
import { operationsEn } from "./operations.ts";
import { outageEn } from "./outage.ts";
import { peersEn } from "./peers.ts";
import { bullets, meantEn } from "./phrases.ts";
import { previewEn } from "./preview.ts";
import { projectPageEn } from "./project-page.ts";
import { proofEn } from "./proof.ts";
import { questionCardEn } from "./question-card.ts";
import { sandboxEn } from "./sandbox.ts";
import { setupEn } from "./setup.ts";
import { storeEn } from "./store.ts";
import { talkEn } from "./talk.ts";
import { templatesEn } from "./templates.ts";
import { uploadsEn } from "./uploads.ts";
import { webEn } from "./web.ts";

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
};

export const en = {
  help: helpEn,
  ui: dashboardEn,
  cluster: clusterEn,
  ...talkEn,
  ...chatsEn,
  ...checksEn,
  ...questionCardEn,
  ...proofEn,
  ...uploadsEn,
  projectPage: projectPageEn,
  ...agentInputsEn,
  ...operationsEn,
  channel: channelsEn,
  ...setupEn,
  ...homeEn,
  ...peersEn,
  ...previewEn,
  eval: evalEn,
  ...dialogueEn,
  ...templatesEn,
  usage: {
    unknownCommand: (name: string) => `There is no command "${name}".`,
    unknownOption: (name: string) => `There is no option ${name}.`,
    missing: (name: string) => `${name} is missing.`,
    needsValue: (name: string) => `${name} needs a value.`,
    tooMany: "There are too many arguments. Put a name that has spaces in quotes.",
    see: (problem: string, likely: string | undefined, help: string) => `${problem}${meantEn(likely)} See: ${help}`,
  },
  input: {
    missing: (file: string) => `${file} does not exist. Check the path.`,
    unreadable: (file: string, cause: string) => `Cannot read ${file} (${cause}). Check the path and its permissions.`,
    unwritable: (path: string, cause: string) =>
      `Cannot write to ${path} (${cause}). Mend that, or choose another place.`,
    causes: {
      EACCES: "no permission",
      EPERM: "no permission",
      EROFS: "the disk is read-only",
      ENOSPC: "the disk is full",
      EISDIR: "it is a folder",
      EEXIST: "it is a file, not a folder",
      ENOTDIR: "a part of the path is a file",
    },
    tooLarge: (file: string, megabytes: number) => `${file} is over the limit of ${megabytes} MB. Split it up.`,
    yamlTooLarge: (file: string) =>
      `${file} is too large to read as YAML: the limit is about 50,000 tasks of 7 fields. Split it up, or write it as JSON.`,
    more: (count: number) => `… and ${count} more`,
    tooManyErrors: "Too many values are wrong to count them all",
    tooDeep: (levels: number) => `Lists and objects are nested more than ${levels} deep. Flatten them.`,
    notUtf8: (file: string) => `${file} is not UTF-8 text. Save it again as UTF-8.`,
    syntax: (file: string, format: string, cause: string) => `${file} is not valid ${format}: ${cause}. Mend it there.`,
    inField: (path: string, problem: string) => `${path}: ${problem}`,
    givenTwice: (key: string) => `${key}: is given twice, in two spellings. Keep one`,
    required: "is required",
    wrongType: (kind: string) => `must be ${KINDS[kind] ?? "an object with keys and values"}`,
    notOneOf: (given: string, options: string) => `${given} is not one of: ${options}`,
    empty: "must not be empty",
    atLeast: (limit: number) => `must be at least ${limit}`,
    above: (limit: number) => `must be more than ${limit}`,
    atMost: (limit: number) => `must be at most ${limit}`,
    tooLong: (limit: number) => `must be at most ${limit} characters long`,
    malformed: "has characters that are not allowed here. Use letters, digits, - and _",
    badZone: (name: string) => `"${name}" is not a time zone. Give one such as Asia/Shanghai or Europe/Berlin`,
    quoteId: "must be an id in quotes. Without them, a long number loses its last digits",
    notAbsolute: "must be a whole path, that begins with / or ~",
  },
  config: {
    invalid: (file: string, errors: string[]) => `Mend these settings in ${file}:${bullets(errors)}`,
    unknownKey: (key: string, nearest: string) =>
      `The config key ${key} is unknown, and is ignored. The nearest known key is ${nearest}.`,
    unknownTools: (names: string[]) => `The config names tools that this version does not have: ${names.join(", ")}.`,
    unsetVariable: (name: string) =>
      `The variable ${name} is not set. Export it, or add it to the .env file in Muster's home.`,
    includeCycle: (chain: string) => `The config includes itself: ${chain}. Remove one $include.`,
    repeatedAgent: (id: string) => `agents: the agent ${id} is defined twice. Keep one entry`,
    unknownAgent: (id: string, likely: string | undefined, ids: string[]) =>
      `There is no agent "${id}".${meantEn(likely)} The team is: ${ids.join(", ")}.`,
    missingSkill: (agentId: string, skill: string, folders: string[]) =>
      `The skill "${skill}" of ${agentId} has no SKILL.md in ${folders.join(" or ")}. Add one, or take it out of the agent's skills.`,
  },
  store: storeEn,
  web: webEn,
  model: modelEn,
  outage: outageEn,
  history: historyEn,
  delivery: deliveryEn,
  sandbox: sandboxEn,
  run: {
    timedOut: (seconds: number) => `Timed out after ${seconds} s.`,
    maxSteps: (steps: number) => `Not finished after ${steps} model calls (agents.defaults.maxSteps).`,
    circles: (tools: string[], times: number) =>
      `Going in circles: the same calls to ${tools.join(", ")} got the same results ${times} times in a row.`,
    unexpected: (cause: string) => `Muster met an unexpected error: ${cause}`,
    pausedByError: (cause: string) =>
      `Muster met an unexpected error, and has paused this work: ${cause}. Go on with: muster resume`,
    cutOff: (times: number) => `Cut off ${times} times with no progress in between.`,
    stopped: "Stopped.",
    flaws: {
      empty: "The model kept giving an empty answer.",
      length: "The model's answers kept being cut off at the length limit (its maxTokens).",
      filtered: "The provider's content filter kept stopping the answer.",
      malformed: "The model kept writing tool calls that its server could not read.",
      "call-as-text": "The model kept writing a tool call as plain text. Check that its server supports tool calls.",
      "no-call": "The model kept answering in prose instead of calling its tool.",
    },
  },
  plan: {
    invalid: (file: string, errors: string[]) => `${file} cannot be run. Mend this:${bullets(errors)}`,
    rejected: (errors: string[]) =>
      `The plan is not valid. Mend this, and submit the whole plan again:${bullets(errors)}`,
    candidatesNeedVerify: "candidates needs verify, which picks the one that lands, and cannot go with reviews.",
    candidatesNeedGit: (id: string) =>
      `The candidates of ${id} need worktrees. Name a directory in a git repository that has a commit, as with --dir . for this one. The plan cannot have "isolation: none".`,
    nobodyWrites: (id: string, file: string) =>
      `${id} runs ${file}, which is not there. Have an agent's task write it first.`,
    copiedExample: (id: string) => `${id} is the example from your instructions. Plan the user's own request.`,
    renamedFile: (name: string, standIn: string | undefined) =>
      `No task writes ${name}, which the request names. Put exactly ${name} in a task's outputs and description. If no task is to write it, say why in assumptions, with that name${standIn ? ` and ${standIn} in one sentence` : ""}.`,
    isDone: (id: string) => `${id} is done, and cannot be changed. Give the further work a new id.`,
    notAPlan: 'A plan is an object with a list of tasks, such as { "tasks": [{ "id": "a", "description": "…" }] }.',
    tooManyTasks: (count: number, limit: number) =>
      `It has ${count} tasks, and the limit is ${limit}. Split it into several projects.`,
    badName: (name: string) =>
      `project: "${name}" has a path separator. Give a plain name, and the directory with --dir.`,
    repeatedId: (id: string) => `The id "${id}" is used by more than one task. Give each its own.`,
    unknownDependency: (id: string, other: string, likely: string | undefined) =>
      `Task "${id}" depends on "${other}", which is not the id of any task.${meantEn(likely)}`,
    cycle: (path: string) => `These tasks wait for each other: ${path}. Remove one of the dependencies.`,
    ownDependency: (path: string) => `A task waits for itself: ${path}. Its dependsOn may name only other tasks.`,
    inTask: (id: string, error: string) => `Task "${id}": ${error}`,
    noDescription: "It needs a description.",
    noRun: "A command needs run.",
    misplaced: (field: string, type: string) =>
      `A task of type ${type} cannot have ${field}. Remove it, or change the type.`,
    unknownReference: (field: string, other: string, likely: string | undefined) =>
      `${field} names "${other}", which is not the id of any task.${meantEn(likely)}`,
    ownReference: (field: string) => `${field} names the task itself. Remove it, or name an earlier task.`,
    notUpstream: (field: string, other: string) =>
      `${field} names "${other}", which does not come before it. Add that to its dependsOn.`,
    reviewsPerson: (other: string) => `reviews names the checkpoint "${other}", which no agent can redo.`,
    itemId: (id: string, parent: string) => `The id "${id}" is kept for an item of "${parent}". Choose another.`,
    outputOutside: (path: string) => `The output ${path} is not inside the project's directory. Give a relative path.`,
    badSchema: (cause: string) => `outputSchema is not a JSON Schema: ${cause}`,
    oddSchema: (oddities: string[]) => `A part of outputSchema checks nothing: ${oddities.join("; ")}`,
    itemInCommand: '{{item}} is never put into a command. Write "$MUSTER_ITEM" there.',
    unfilled: (text: string) =>
      `${text} is left as it is. Only a task with forEach has {{item}}, and that is the whole item.`,
    oddOutput: (path: string) =>
      `The output "${path}" is taken as the name of one file. List each file by itself, with no wildcard.`,
    otherPlace: (key: string, place: string) => `The field ${key} has no effect there. ${place}`,
    places: {
      task: "Put it on each task that needs it.",
      project: "Put it beside tasks.",
      flag: "Give --max-tokens or --max-cost instead.",
    },
    setupUnused: 'setup prepares worktrees, so it is not run without isolation: "worktree".',
    likelyTypo: (key: string, nearest: string) =>
      `The field ${key} is kept, but has no effect. Did you mean ${nearest}?`,
    unknownTemplate: (name: string, likely: string | undefined, names: string[]) =>
      `There is no template "${name}".${meantEn(likely)} There are: ${names.join(", ")}.`,
    phaseCheckpoint: "Look over the first phase before the rest is built on it.",
  },
  project: {
    unknown: (name: string, likely: string | undefined) =>
      `There is no project "${name}".${meantEn(likely)} To list them: muster status`,
    unknownTask: (id: string, likely: string | undefined, ids: string[]) =>
      `There is no task "${id}".${meantEn(likely)} Its tasks include: ${ids.join(", ")}.`,
    nameTaken: (name: string, file: string) =>
      `There is a project ${name} already, so ${file} needs another name. Rename it, or give it to muster run --plan.`,
    forbiddenDir: (dir: string) =>
      `Agents may not work in ${dir}: it holds Muster's own data or your credentials. Choose another --dir.`,
    dirGone: (dir: string) =>
      `The project's directory ${dir} is gone. Put it back, or give its new place with muster resume PROJECT --dir DIR.`,
    rolesPlayed: (ids: string[]) =>
      `main may not spawn ${ids.join(", ")} (subagents.allowAgents), so it does those tasks itself, with each role's brief.`,
    mirrorFailed: (cause: string) =>
      `The project's file in tasks/ could not be written (${cause}). The store has everything.`,
    nothingToReject: (id: string) =>
      `The checkpoint ${id} has no task before it to send back. Approve it, or cancel the project.`,
    cannot: {
      approve: (id: string, status: string) =>
        `Only a waiting checkpoint can be approved, and ${id} is not one (it is ${status}).`,
      reject: (id: string, status: string) =>
        `Only a waiting checkpoint can be rejected, and ${id} is not one (it is ${status}).`,
      provide: (id: string, status: string) =>
        `Only a waiting or failed task can be given a result, and ${id} is ${status}.`,
      retry: (id: string, status: string) =>
        `Only a task that has failed can be retried, and ${id} is not one (it is ${status}).`,
      skip: (id: string, status: string) => `Only a waiting or failed task can be skipped, and ${id} is ${status}.`,
    },
  },
  status: {
    pending: "pending",
    queued: "queued",
    "in-progress": "in progress",
    waiting: "waiting",
    done: "done",
    failed: "failed",
    skipped: "skipped",
    cancelled: "cancelled",
  },
  request: {
    planning: (name: string) => `${name} is being planned. To stop it: muster cancel ${name}`,
    paused: (name: string) => `The planning of ${name} was interrupted. Go on with: muster resume ${name}`,
    "awaiting-approval": (name: string) =>
      `The plan for ${name} waits for approval. To see it: muster status ${name}\n  muster approve ${name}\n  muster reject ${name} --note "…"\n  muster cancel ${name}`,
    "awaiting-terminal": (name: string) =>
      `The plan for ${name} waits for approval on the terminal that asked for it. To drop it: muster cancel ${name}`,
    cancelled: (name: string) => `${name} was cancelled.`,
    noPlan: (name: string) =>
      `${name} is a request that has not started, so it has no tasks. See: muster status ${name}`,
  },
  projectStatus: {
    planning: "planning",
    "awaiting-approval": "plan is ready",
    failed: "failed",
    active: "active",
    completed: "completed",
    blocked: "blocked",
    cancelled: "cancelled",
    running: "running",
    paused: "paused",
    waiting: "waiting for you",
  },
  events: {
    task: (task: string, news: string, detail: string | undefined) => `${task} ${news}${detail ? `: ${detail}` : ""}`,
    news: {
      started: "started",
      done: "is done",
      retrying: "failed, and is tried again",
      failed: "failed",
      skipped: "is skipped",
      "awaits-approval": "waits for approval",
      "awaits-result": "waits for a result from you",
      asks: "asks",
      answered: "has its answer",
      reopened: "is sent back",
      outdated: "will run again, since what it built on is redone",
      replanning: "failed, and goes to the planner",
    },
    planned: "The plan is ready to be looked over",
    progress: (finished: number, total: number) => `Progress: ${finished} of ${total} tasks`,
    project: (status: string) => `The project is ${status}`,
  },
  view: {
    person: "you",
    command: "$ command",
    forEach: (source: string) => `for each of ${source}`,
    reviews: (ids: string[]) => `reviews ${ids.join(", ")}`,
    thinking: "thinking",
    tasks: (count: number) => (count === 1 ? "1 task" : `${count} tasks`),
    tokens: (count: string) => `${count} tokens`,
    attempt: (number: number, candidate?: number) => `attempt ${number}${candidate ? `, candidate ${candidate}` : ""}`,
    candidates: (count: number) => `${count} candidates`,
    step: (number: number, doing: string) => `step ${number}: ${doing}`,
    after: (ids: string[]) => `after ${ids.join(", ")}`,
    waitingOn: {
      slot: "waits for a free slot",
      blocked: "waits, since the project is blocked",
      approval: "waits for your approval",
      answer: "waits for your answer",
      result: "waits for a result from you",
      resume: "waits for muster resume",
      planner: "has failed, and waits for a new plan",
      cap: "waits for a higher cap",
    },
  },
  report: {
    outcome: {
      completed: (name: string, tally: string) => `${name} is completed: ${tally}.`,
      blocked: (name: string, tally: string) => `${name} is blocked: ${tally}.`,
      cancelled: (name: string, tally: string) => `${name} is cancelled: ${tally}.`,
      active: (name: string, tally: string) => `${name} is waiting for you: ${tally}.`,
    },
    tally: (done: number, total: number) => `${done} of ${total} done`,
    blockedBy: (id: string, error: string) => `${id} failed: ${error}`,
    skipped: (id: string, error: string) => `${id} was skipped${error ? `: ${error}` : "."}`,
    checkpoint: (id: string, description: string) =>
      `${id} waits for your approval${description ? `: ${description}` : "."}`,
    files: (dir: string) => `Files in ${dir}:`,
    noFiles: "There are no new or changed files.",
    open: (command: string) => `To open them: ${command}`,
    more: (count: number) => `… and ${count} more`,
    tokens: (input: string, output: string, cachedPercent?: number) =>
      `${input} tokens in${cachedPercent === undefined ? "" : ` (${cachedPercent}% cached)`}, ${output} out`,
    unknownCost: "cost unknown",
    noSearch:
      "The team could not search the web, since Muster has no search for its models and no search service is set.",
    scripted: "The model was scripted.",
  },
  limits: {
    dir: (dir: string) => `Directory: ${dir}`,
    noSearch:
      "The team cannot search the web. To let it, use a model straight from OpenAI, Anthropic, Google, OpenRouter, DashScope, Z.ai or Moonshot, or set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_BASE_URL.",
    network: (hosts: string[]) =>
      `Commands run in a sandbox, with no network${hosts.length > 0 ? ` but ${hosts.join(", ")}` : ""}. You are asked before one reaches any other host (--allow-net).`,
    openNetwork: "Commands run in a sandbox, and may reach any host.",
    sandboxOff: "Commands run without a sandbox (sandbox.mode).",
  },
  logs: {
    message: "message",
    toolResult: "tool result",
    toolError: "tool error",
    compaction: "summary of the steps before",
    reasoning: (text: string) => `(reasoning) ${text}`,
  },
  cli: {
    warning: (text: string) => `Warning: ${text}`,
    planning: "Planning…",
    noPlan: (cause: string) =>
      `No plan could be made, so nothing was started.\n${cause}\nTry again, or skip the planner with a --template.`,
    declined: "Nothing was started.",
    requestOrFile: (flag: string) =>
      `Give either a request in quotes, or ${flag} FILE by itself. A request goes before --allow-net.`,
    resultOrFile: "Give the result either with --result TEXT or with --file FILE.",
    requestIsFile: (file: string, flag: string) =>
      `${file} is a file, not a request. If it is a plan, put ${flag} before it. Otherwise say what to do with it.`,
    checkWritesNothing: "--check only validates, so it cannot go with --out.",
    needsProject: (flag: string) => `${flag} is for one project. Name it first: muster resume PROJECT ${flag} …`,
    messageOrFile: "Give the message either with -m TEXT or with --message-file FILE.",
    badTimeout: (given: string, limit: number) => `--timeout is "${given}". Give a number of seconds, up to ${limit}.`,
    followingSession: (key: string) =>
      `Another process has ${key}, and does the work with its own flags. Following it.`,
    noSessions: "There are no sessions yet. Try: muster chat",
    blankValue: "A value is empty. Give some text.",
    badConcurrency: (given: string, limit: number) =>
      `--concurrency is "${given}". Give a whole number from 1 to ${limit}.`,
    badDomain: (given: string) =>
      `--allow-net takes domains, and "${given}" is not one. A request goes before --allow-net.`,
    planIsValid: (file: string, tasks: string) => `${file} is valid: ${tasks}.`,
    planWritten: (file: string) => `The plan is in ${file}. Run it with muster run --plan.`,
    following: (name: string) => `Another process is driving ${name}. Following it.`,
    recorded: (name: string) => `Recorded. The process that is driving ${name} will act on it.`,
    nothingToResume: "There is nothing to resume.",
    noProjects: "There are no projects yet. Try: muster demo",
    goOnWith: (command: string) => `No process is driving it. To go on: ${command}`,
    paused: "Stopped. Any unfinished work goes on with: muster resume",
    crashed: (cause: string) =>
      `Muster had to stop: ${cause}\nAll finished steps are stored. Once the cause is gone, run muster resume. MUSTER_DEBUG=1 shows more.`,
  },
  demo: {
    scripted: "No model is set, so this demo plays a scripted one. The scheduling, the files and the tests are real.",
    setModel: "To use a real model: export OPENAI_API_KEY=… (or ANTHROPIC_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY)",
    written: (file: string, command: string) => `The demo's plan is in ${file}. To run it: ${command}`,
  },
};
