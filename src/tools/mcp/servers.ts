// The MCP servers of this process. Each is started when an agent first may use it, and again only if it has gone.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Config, LiveConfig } from "../../config/config.ts";
import type { McpServer } from "../../config/peers-schema.ts";
import { causeOf, type LocalizedText, messagesIn, UserError } from "../../i18n/messages.ts";
import { coerceArguments } from "../coerce-arguments.ts";
import { portableSchema } from "../portable-schema.ts";
import { failure, type Tool } from "../tool.ts";
import { unlessAborted } from "../unless-aborted.ts";
import type { Connection, Listed } from "./client.ts";

const MAX_NAME_CHARS = 64;
/** So that a server which hangs at its start does not hold up every turn. */
const RETRY_MS = 60_000;

export const prefixOf = (serverName: string): string => `${serverName}__`;

export const enabledServers = ({ mcp }: Config): [string, McpServer][] =>
  Object.entries(mcp.servers).filter(([, { enabled }]) => enabled);

/** A name that every provider takes. One that had to be changed gets a mark, which keeps it apart from any other. */
function offeredName(fullName: string): string {
  const plain = fullName.replace(/[^\w-]/gu, "_").replace(/^(?=[\d-])/, "_");
  if (plain === fullName && plain.length <= MAX_NAME_CHARS) return plain;
  const mark = `_${createHash("sha256").update(fullName).digest("hex").slice(0, 6)}`;
  return plain.slice(0, MAX_NAME_CHARS - mark.length) + mark;
}

class Server {
  private readonly closing = new AbortController();
  private connecting: Promise<Connection> | undefined;
  /** Once it has given its tools they stay, so that a crash fails a call and leaves the prompt as it is. */
  private listing: Promise<Offer> | undefined;

  constructor(
    private readonly name: string,
    readonly settings: McpServer,
    private readonly config: LiveConfig,
    private readonly send: typeof fetch,
  ) {}

  offer(): Promise<Offer> {
    this.listing ??= this.connection().then(
      ({ tools }) => ({ tools: tools.map((listed) => this.toolFor(listed)), absent: [] }),
      (error) => {
        setTimeout(() => {
          this.listing = undefined;
        }, RETRY_MS).unref();
        const why: LocalizedText = (t) =>
          t.mcp.failed(this.name, error instanceof UserError ? error.text(t) : causeOf(error));
        return { tools: [], absent: [{ prefix: prefixOf(this.name), why, toldScopeIds: new Set() }] };
      },
    );
    return this.listing;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.connecting?.then((connection) => connection.close()).catch(() => {});
  }

  private async connection(): Promise<Connection> {
    const earlier = this.connecting;
    const known = earlier && (await earlier.catch(() => undefined));
    if (known?.isOpen()) return known;
    if (this.closing.signal.aborted) throw new UserError((t) => t.mcp.replaced);
    if (this.connecting && this.connecting !== earlier) return this.connecting;
    const { config, settings, send, closing } = this;
    this.connecting = import("./client.ts").then(({ connect }) => connect(config(), settings, send, closing.signal));
    return this.connecting;
  }

  private toolFor({ name, description = "", inputSchema, annotations }: Listed): Tool {
    const { parameters, restore } = portableSchema(inputSchema);
    const fullName = prefixOf(this.name) + name;
    return {
      name: offeredName(fullName),
      fullName,
      description,
      parameters,
      group: "mcp",
      effect: annotations?.readOnlyHint ? "reads" : "acts",
      prepare: (input) => ({
        run: ({ signal }) =>
          unlessAborted(this.connection(), signal)
            .then((connection) => connection.call(name, restore(coerceArguments(parameters, input)), signal))
            .catch((error) => failure(messagesIn().mcp.failed(this.name, causeOf(error)))),
      }),
    };
  }
}

export interface Offer {
  tools: Tool[];
  /** The servers that gave none: how their tools' names start, why, and which scopes have heard of it. */
  absent: { prefix: string; why: LocalizedText; toldScopeIds: Set<string> }[];
}

export class McpServers {
  private readonly servers = new Map<string, Server>();

  constructor(
    private readonly config: LiveConfig,
    private readonly send: typeof fetch,
  ) {}

  /** The tools of these servers, in their order. */
  async offer(wanted: [string, McpServer][]): Promise<Offer> {
    const ask = ([name, settings]: [string, McpServer]) => {
      const server = this.servers.get(name) ?? new Server(name, settings, this.config, this.send);
      this.servers.set(name, server);
      return server.offer();
    };
    const offers = await Promise.all(wanted.map(ask));
    return { tools: offers.flatMap(({ tools }) => tools), absent: offers.flatMap(({ absent }) => absent) };
  }

  /** Ends the servers whose entries the config has changed or dropped. */
  closeOutdated(): Promise<void> {
    return this.close((name, settings) => isDeepStrictEqual(settings, this.config().mcp.servers[name]));
  }

  async close(isKept = (_name: string, _settings: McpServer) => false): Promise<void> {
    const leaving = [...this.servers].filter(([name, { settings }]) => !isKept(name, settings));
    for (const [name] of leaving) this.servers.delete(name);
    await Promise.all(leaving.map(([, server]) => server.close()));
  }
}
