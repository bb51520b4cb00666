// The work of the `preview` tool: opens the target within the run's limits, and words what was seen for the model.
import path from "node:path";
import { isWithin, realPath } from "../access.ts";
import { noteOn } from "../refusal.ts";
import type { ToolContext, ToolResult } from "../tool.ts";
import { findBrowser } from "./find.ts";
import { withBrowser } from "./launch.ts";
import { openPage, proxyOfCommands, proxyOfSandbox } from "./network.ts";
import { parseSteps } from "./steps.ts";
import { FILES_ORIGIN, targetOf } from "./target.ts";
import { type PageSnapshot, visit } from "./visit.ts";

const DEFAULT_WIDTH = 1280;
const FONT_FOLDERS = [".fonts", ".local/share/fonts"];

const NO_FONT =
  "This machine has no font for the page's Chinese, Japanese or Korean text, so it shows as empty boxes. That is no fault of the page: do not try to fix it, and go by the text below.";
const NEEDS_SERVER =
  "Files are served over HTTP here. Opened from disk, a browser would not load this page's module scripts, so use plain scripts, or tell the user that it needs a server.";
const SECRET_SHOWN = "There is no screenshot, because the page shows a secret.";

interface Request {
  target: string;
  width?: number | undefined;
  steps?: string[] | undefined;
}

/** What the browser needs from the user's home, if it or fonts are installed there. */
function browserFiles({ config, access: { userHome } }: ToolContext): string[] {
  const program = realPath(findBrowser(config) ?? "/");
  const installed = isWithin(path.dirname(program), userHome) ? program : path.dirname(program);
  return [
    ...(isWithin(userHome, installed) ? [installed] : []),
    ...FONT_FOLDERS.map((name) => path.join(userHome, name)),
  ];
}

function describe({ url, title, text, lacksFont, notes, events }: PageSnapshot, more: string[]): string {
  const heading = [url.replace(FILES_ORIGIN, ""), title].filter(Boolean).join(" · ");
  const logged = events.length > 0 ? ["Console and network:", ...events].join("\n") : "No console or network errors.";
  const sections = [
    [heading, ...notes, ...(lacksFont ? [NO_FONT] : []), ...more].join("\n"),
    logged.replaceAll(FILES_ORIGIN, ""),
  ];
  return [...sections, text ? `Text:\n${text}` : "The page shows no text."].join("\n\n");
}

export async function show(request: Request, context: ToolContext): Promise<ToolResult> {
  const { config, access, shell, signal } = context;
  const { url, site, loadsModules } = targetOf(access, request.target.trim());
  const plan = {
    url,
    width: Math.round(request.width ?? DEFAULT_WIDTH),
    steps: parseSteps(request.steps ?? []),
    mayBeStarting: () => shell.background.some(({ exitCode }) => exitCode === undefined),
  };
  const confinement = await shell.confineBrowser(browserFiles(context));
  const proxy = confinement ? proxyOfSandbox(confinement.proxy) : proxyOfCommands(config.commandEnv);
  const visiting = withBrowser(config, { signal, enclosure: confinement?.enclosure }, async (browser) =>
    visit(await openPage(browser, proxy, site), plan),
  );
  await visiting.catch(() => {});
  const refusals = (await confinement?.finish()) ?? [];
  await shell.report(refusals);
  const snapshot = await visiting;
  // Text is masked on its way to the model, but a picture cannot be.
  const showsSecret = context.config.secrets.areIn(snapshot.text);
  const notes = [...refusals.map(noteOn), showsSecret && SECRET_SHOWN, loadsModules && NEEDS_SERVER];
  return {
    text: describe(
      snapshot,
      notes.filter((note) => typeof note === "string"),
    ),
    pictures: showsSecret ? undefined : snapshot.pictures,
  };
}
