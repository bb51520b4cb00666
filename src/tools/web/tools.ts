import * as z from "zod";
import { prompt } from "../../assets.ts";
import { defineTool, failure } from "../tool.ts";
import { search, searchBackend } from "./search.ts";

const TIMEOUT_MS = 30_000;

const withTimeout = (signal: AbortSignal) => AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);

const webFetch = defineTool({
  name: "web_fetch",
  group: "web",
  effect: "reads",
  description: "Fetch a public web page as Markdown.",
  input: z.object({ url: z.string() }),
  isAvailable: (config) => config.tools.web.fetch.enabled,
  async run(input, { config, signal }) {
    const start = URL.parse(input.url);
    if (!start) return failure("Give a whole URL, such as https://example.com/page.");
    const { secrets } = config;
    if (secrets.areIn(input.url) || secrets.areIn(start.href)) return failure(prompt("tool/secret-sent"));
    const { fetchPage } = await import("./page.ts");
    const { url, text } = await fetchPage(start, config.tools.web.fetch.allowHosts ?? [], withTimeout(signal));
    return { text: `URL: ${url}\n\n${text}` };
  },
});

const webSearch = defineTool({
  name: "web_search",
  group: "web",
  effect: "reads",
  description: "Search the web. Gives titles, URLs and snippets.",
  input: z.object({ query: z.string().min(1) }),
  isAvailable: (config) => searchBackend(config) !== undefined,
  async run({ query }, { config, fetch, signal }) {
    if (config.secrets.areIn(query)) return failure(prompt("tool/secret-sent"));
    return { text: await search(config, query, fetch, withTimeout(signal)) };
  },
});

export const webTools = [webFetch, webSearch];
