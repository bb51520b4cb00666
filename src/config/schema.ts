// The keys of muster.json: OpenClaw's and Team Dispatch's, side by side.
import * as z from "zod";
import { costCap, flag, language, listOf, numeric, oneOf, seconds, textual, tokenCap } from "../input/fields.ts";
import { notify } from "./bot-channels.ts";
import { bindings, channels, dailySummary, gateway, notifyPolicy, watcher } from "./operations-schema.ts";
import { mcp, runtime } from "./peers-schema.ts";
import { agentId, count, names, positiveSeconds, secret, section, text } from "./values.ts";

export const THINKING = ["off", "minimal", "low", "medium", "high"] as const;
export type Thinking = (typeof THINKING)[number];
const thinking = oneOf(THINKING).optional();

const asChoice = (value: unknown) => (typeof value === "string" ? { primary: value } : value);
const modelChoice = z.preprocess(asChoice, z.object({ primary: text, fallbacks: names })).optional();
export type ModelChoice = NonNullable<z.output<typeof modelChoice>>;

const dollars = numeric(z.number().min(0));
const api = oneOf(["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai", "ollama"], {
  openai: "openai-completions",
  anthropic: "anthropic-messages",
});
export type Api = z.output<typeof api>;

const cost = z.object({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});
const listedModel = z.object({
  id: textual(),
  contextWindow: count(1).optional(),
  maxTokens: count(1).optional(),
  input: listOf(z.string().trim().toLowerCase()).optional(),
  compat: z.object({ maxTokensField: z.enum(["max_tokens", "max_completion_tokens"]).optional() }).optional(),
  cost: cost.optional(),
});

const provider = z.object({
  baseUrl: text,
  apiKey: secret.optional(),
  headers: z.record(z.string(), secret).optional(),
  api: api.optional(),
  timeoutSeconds: positiveSeconds.optional(),
  models: listOf(listedModel).default([]),
});

const profile = oneOf(["minimal", "coding", "messaging", "full"]);
export type Profile = z.output<typeof profile>;
const toolRules = { profile: profile.optional(), allow: names, alsoAllow: names, deny: names };
export type ToolRules = Partial<z.output<z.ZodObject<typeof toolRules>>>;

const sandbox = section({
  mode: oneOf(["off", "non-main", "all"]).optional(),
  network: section({ allow: names }),
  allowRead: names,
  allowGit: flag.optional(),
});
const spawning = {
  allowAgents: listOf(z.string().trim().toLowerCase()).optional(),
  model: modelChoice,
  thinking,
  delegationMode: oneOf(["suggest", "prefer"]).optional(),
};

const agentEntry = z.object({
  default: flag.optional(),
  name: text,
  workspace: text,
  agentDir: text,
  model: modelChoice,
  escalateTo: text,
  identity: section({ name: text, emoji: text, theme: text }),
  tools: section(toolRules),
  skills: names,
  subagents: section(spawning),
  sandbox,
  runtime,
});
export type AgentEntry = z.output<typeof agentEntry>;

const teamMember = z.object({
  displayName: text,
  displayNameEN: text,
  displayNameCN: text,
  emoji: text,
  theme: text,
  model: modelChoice,
  toolsProfile: profile.optional(),
  notify: notify.optional(),
});

const hours = numeric(z.number().min(0).max(1e6));
export const settingsSchema = section({
  language: language.optional(),
  models: section({
    providers: z.record(z.string().toLowerCase(), provider).default({}),
    outageMinutes: numeric(z.number().min(0).max(1e6)).default(60),
  }),
  agents: section({
    defaults: section({
      model: modelChoice,
      models: z.record(z.string(), z.object({ alias: text })).default({}),
      thinkingDefault: thinking,
      maxSteps: count(1).default(100),
      contextTokens: count(1000).default(200_000),
      caps: section({ maxTokens: tokenCap.optional(), maxCost: costCap.optional() }),
      sandbox,
      runtime,
      subagents: section({
        ...spawning,
        escalateTo: text,
        maxConcurrent: count(1).default(8),
        maxChildrenPerAgent: count(1, 20).default(5),
        runTimeoutSeconds: seconds.default(0),
        maxSpawnDepth: count(1, 5).default(1),
        announceTimeoutMs: count(0).default(120_000),
        archiveAfterMinutes: numeric(z.number().min(0).max(1e9)).default(60),
      }),
    }),
    list: listOf(agentEntry.extend({ id: agentId })).default([]),
    entries: z.record(agentId, agentEntry).default({}),
  }),
  tools: section({
    ...toolRules,
    subagents: section({ tools: section({ allow: names, deny: names }) }),
    exec: section({ passEnv: names }),
    browser: section({ path: text }),
    web: section({
      fetch: section({ enabled: flag.default(true), allowHosts: names }),
      search: section({
        enabled: flag.default(true),
        provider: oneOf(["brave", "tavily", "searxng"]).optional(),
        apiKey: secret.optional(),
        baseUrl: text,
        model: text,
      }),
    }),
    agentToAgent: section({ enabled: flag.default(false), allow: listOf(z.string().trim().toLowerCase()).optional() }),
  }),
  paths: section({ projectsRoot: z.string().trim().default("~/work") }),
  team: section({
    main: teamMember.optional(),
    agents: z.record(agentId, teamMember).default({}),
    watcher,
    dailySummary,
  }),
  notifyPolicy: notifyPolicy.default("failures-only"),
  session: section({
    agentToAgent: section({ maxPingPongTurns: count(0, 5).default(5) }),
    threadBindings: section({
      enabled: flag.default(true),
      idleHours: hours.default(24),
      maxAgeHours: hours.default(0),
    }),
  }),
  bindings,
  channels,
  gateway,
  mcp,
  store: section({ url: text, gitRemote: text }),
});
export type Settings = z.output<typeof settingsSchema>;
