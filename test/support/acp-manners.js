// How each real agent behaves, as the suite in test/agents finds it, for the stand-in to do the same.

const error = (code, message, data) => ({ error: { code, message, data } });
const SIGNED_OUT = error(-32000, "Authentication required");
/** For one model call. Each agent reports the same bill in its own way. */
export const BILL = { fresh: 3, cacheRead: 40_000, cacheWrite: 10_000, output: 30, thoughts: 10, costUsd: 0.25 };
const { fresh, cacheRead, cacheWrite, output, thoughts } = BILL;
export const INPUT = fresh + cacheRead + cacheWrite;
const cacheApart = {
  inputTokens: fresh,
  cachedReadTokens: cacheRead,
  cachedWriteTokens: cacheWrite,
  outputTokens: output,
  totalTokens: INPUT + output,
};

/** One that Muster does not know. It reports Muster's tools as Qwen Code does. */
const plain = {
  name: "small",
  asks: () => true,
  mcpCall: (server, tool, input) => [
    { kind: "other", title: `${tool} (${server} MCP Server)` },
    { title: JSON.stringify(input) },
  ],
  usage: { inputTokens: INPUT, outputTokens: output, totalTokens: INPUT + output },
  failures: { signedOut: SIGNED_OUT },
};

const claude = {
  name: "@agentclientprotocol/claude-agent-acp",
  modes: ["auto", "default", "acceptEdits", "plan"],
  asks: (mode, { isHarmless }) => mode === "default" && !isHarmless,
  hasShell: ({ _meta }) => !_meta?.claudeCode?.options?.disallowedTools?.includes("Bash"),
  mcpCall(server, tool) {
    const toolName = `mcp__${server}__${tool}`;
    return [
      { kind: "other", title: `${server}: ${tool}`, _meta: { claudeCode: { toolName } } },
      { _meta: { claudeCode: { toolName, mcpServer: { name: server, source: "dynamic" } } } },
    ];
  },
  usage: cacheApart,
  reportsCost: true,
  opensSignedOut: true,
  failures: {
    signedOut: SIGNED_OUT,
    limited: error(-32603, "API Error: Request rejected (429) · Too many requests", { errorKind: "rate_limit" }),
    down: error(-32603, "API Error: 503 Service unavailable", { errorKind: "server_error" }),
    offline: error(-32603, "API Error: Connection refused (ECONNREFUSED)", { errorKind: "server_error" }),
    badKey: SIGNED_OUT,
    noQuota: error(-32603, "Credit balance is too low", { errorKind: "billing_error" }),
    rejected: error(-32603, "API Error: 400 Not such a request", { errorKind: "unknown" }),
  },
};

const codexInfo = (codex) => ({ sessionUpdate: "session_info_update", _meta: { codex } });
const asAnswer = (text) => ({
  updates: [
    codexInfo({ threadStatus: { type: "systemError" } }),
    { sessionUpdate: "agent_message_chunk", content: { type: "text", text } },
  ],
  response: { stopReason: "end_turn", usage: null },
});
const reconnecting = codexInfo({
  error: { message: "Reconnecting... waiting for network", additionalDetails: "Connection failed", willRetry: true },
});

const codex = {
  name: "@agentclientprotocol/codex-acp",
  modes: ["agent", "read-only", "workspace-write", "agent-full-access"],
  asks: (mode, { isHarmless }) => mode === "read-only" && !isHarmless,
  hasShell: () => JSON.parse(process.env.CODEX_CONFIG ?? "{}")["features.shell_tool"] !== false,
  mcpCall: (server, tool, input) => [
    {
      kind: "execute",
      title: `${server}: ${tool}`,
      rawInput: { server, tool, arguments: input },
      _meta: { is_mcp_tool_call: true },
    },
    { kind: "execute" },
  ],
  usage: { ...cacheApart, thoughtTokens: thoughts },
  endsTurnAtRefusal: true,
  failures: {
    signedOut: SIGNED_OUT,
    limited: asAnswer("exceeded retry limit, last status: 429 Too Many Requests"),
    down: asAnswer("unexpected status 503 Service Unavailable"),
    offline: { updates: [reconnecting, reconnecting] },
    badKey: SIGNED_OUT,
    noQuota: error(-32603, "Internal error", { message: "Quota exceeded.", codexErrorInfo: "usageLimitExceeded" }),
    rejected: asAnswer('{"error":{"type":"invalid_request_error","message":"Not such a request"}}'),
  },
};

const retrying = (attempt) => ({
  sessionUpdate: "agent_thought_chunk",
  content: { type: "text", text: `[Retry ${attempt}/10] 503 Service unavailable. Retrying in 5s...` },
});

const gemini = {
  name: "gemini-cli",
  modes: ["autoEdit", "default", "yolo", "plan"],
  asks: (mode, { isHarmless }) => mode === "default" && !isHarmless,
  hasShell: () => !process.argv.some((word) => word.endsWith("no-exec.toml")),
  startsServers: () => process.env.GEMINI_CLI_TRUST_WORKSPACE === "true",
  announce: (mode) => ({
    sessionUpdate: "agent_message_chunk",
    content: { type: "text", text: `[MODE_UPDATE] ${mode}` },
  }),
  mcpCall: (server, tool, input) => [
    { toolCallId: `mcp_${server}_${tool}__1`, kind: "other", title: `${tool}(${Object.keys(input)})` },
    { _meta: { "gemini-cli": { mcp: { server_name: server, tool_name: tool } } } },
  ],
  usage: {
    inputTokens: INPUT,
    cachedReadTokens: cacheRead,
    outputTokens: output - thoughts,
    thoughtTokens: thoughts,
    totalTokens: INPUT + output - thoughts,
  },
  cancelsWithoutUsage: true,
  failures: {
    signedOut: error(-32000, "Gemini API key is missing or not configured."),
    limited: error(429, "Resource has been exhausted (e.g. check quota)."),
    down: { updates: [retrying(1), retrying(2)] },
    offline: error(500, "exception TypeError: fetch failed sending request"),
    badKey: error(400, '{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}'),
    noQuota: error(429, "You have exhausted your daily quota on this model."),
    rejected: error(400, '{"error":{"code":400,"message":"Not such a request"}}'),
  },
};

/** Each quirk changes some of the manners. */
export const MANNERS = {
  plain,
  claude,
  codex,
  gemini,
  "signed-out": { isSignedOut: true },
  "no-servers": { refusesServers: true },
  "ignores-servers": { startsServers: () => false },
  "counts-late": { cancelsWithoutUsage: true, hidesContext: true },
  touchy: { endsTurnAtRefusal: true },
  "never-asks": { asks: () => false },
  "starts-yolo": { modes: ["yolo", "ask"], asks: (mode) => mode === "ask" },
  "modes-as-option": { hasModesAsOption: true },
  "only-yolo": { modes: ["yolo"] },
  "keeps-mode": { refusesModes: true },
};
