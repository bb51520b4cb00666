// Loads a page and looks at it. Every wait has a limit, so a page that hangs still gives what there is.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { CDPSession, Frame, Page } from "puppeteer-core/internal/puppeteer-core-browser.js";
import * as z from "zod";
import { assetPath } from "../../assets.ts";
import { causeOf } from "../../i18n/messages.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { recordEvents } from "./events.ts";
import type { Step } from "./steps.ts";

const LOAD_MS = 15_000;
const ANSWER_MS = 5000;
const SCREENSHOT_MS = 15_000;
const QUIET = { idleTime: 300, timeout: 3000 };
const RETRY_MS = 250;
const PHONE_WIDTH = 600;
const WINDOW_HEIGHT = 800;
/** A taller picture would be scaled until its text cannot be read. */
const PICTURE_HEIGHT = 1400;
const MAX_PICTURES = 3;
const MAX_FRAMES = 10;

const READ_PAGE = fs.readFileSync(assetPath("read-page.js"), "utf8");
const reading = z.object({
  title: z.string(),
  text: z.string(),
  lacksFont: z.boolean(),
  width: z.number(),
  height: z.number(),
});

export interface Plan {
  url: string;
  width: number;
  steps: Step[];
  /** Whether a server that refuses the connection is worth waiting for. */
  mayBeStarting(): boolean;
}

export interface PageSnapshot {
  url: string;
  title: string;
  text: string;
  lacksFont: boolean;
  notes: string[];
  events: string[];
  pictures: Uint8Array[];
}

const within = <Result>(ms: number, work: Promise<Result>) => unlessAborted(work, AbortSignal.timeout(ms));
const succeeds = (work: Promise<unknown>) => work.then(() => true).catch(() => false);
const settle = (page: Page) => succeeds(page.waitForNetworkIdle(QUIET));
const read = (frame: Frame) =>
  within(ANSWER_MS, frame.evaluate(READ_PAGE))
    .then(reading.parse)
    .catch(() => undefined);

/** Returns whether the page finished loading. */
async function load(page: Page, { url, mayBeStarting }: Plan, onAttempt: () => void): Promise<boolean> {
  for (const giveUpAt = Date.now() + LOAD_MS; ; await sleep(RETRY_MS)) {
    onAttempt();
    try {
      await page.goto(url, { timeout: LOAD_MS });
      return true;
    } catch (error) {
      const cause = causeOf(error);
      if (!cause.includes("net::")) return false;
      if (cause.includes("ERR_ABORTED"))
        throw new Error("The browser cannot show that: it is a download, or has no content.");
      if (!cause.includes("ERR_CONNECTION_REFUSED")) throw error;
      if (!mayBeStarting() || Date.now() > giveUpAt)
        throw new Error(
          `Nothing listens at ${url}. Start the server with exec and background, and read its output with process.`,
        );
    }
  }
}

/** Returns whether a script had to be stopped. The browser takes these two commands even while one runs. */
async function stopIfHung(page: Page, session: CDPSession): Promise<boolean> {
  const isHung = await within(ANSWER_MS, succeeds(page.evaluate("0"))).then(
    () => false,
    () => true,
  );
  if (!isHung) return false;
  const stopping = [
    session.send("Emulation.setScriptExecutionDisabled", { value: true }),
    session.send("Runtime.terminateExecution"),
  ];
  await succeeds(within(ANSWER_MS, Promise.all(stopping)));
  return true;
}

/** Returns a note if a step fails. The steps after it are not taken. */
async function takeSteps(page: Page, steps: Step[]): Promise<string[]> {
  for (const { text, take } of steps) {
    const cause = await within(ANSWER_MS, take(page)).then(() => undefined, causeOf);
    if (cause)
      return [
        `The step "${text}" failed, so the rest were not taken: ${/^Timed out/.test(cause) ? "no such element can be clicked" : cause}`,
      ];
    await settle(page);
  }
  return [];
}

async function takeScreenshots(page: Page, width: number, height: number): Promise<Uint8Array[]> {
  // A pop-up may have taken the focus, and a page in the background is not drawn.
  await page.bringToFront();
  const pictures: Uint8Array[] = [];
  for (let y = 0; y < height && pictures.length < MAX_PICTURES; y += PICTURE_HEIGHT) {
    const clip = { x: 0, y, width, height: Math.min(PICTURE_HEIGHT, height - y) };
    pictures.push(await page.screenshot({ clip, captureBeyondViewport: height > WINDOW_HEIGHT }));
  }
  return pictures;
}

export async function visit(page: Page, plan: Plan): Promise<PageSnapshot> {
  const { width, steps } = plan;
  const notes: string[] = [];
  const session = await page.createCDPSession();
  await page.setViewport({ width, height: WINDOW_HEIGHT, isMobile: width <= PHONE_WIDTH });
  const events = recordEvents(page);
  if (await load(page, plan, events.clear)) await settle(page);
  else {
    notes.push("The page did not finish loading. This is what there was.");
    await succeeds(within(ANSWER_MS, session.send("Page.stopLoading")));
  }
  notes.push(...(await takeSteps(page, steps)));
  if (await stopIfHung(page, session)) notes.push("A script kept the page from answering, and was stopped.");

  // A frame that is lazy or was refused has no address, and would never answer.
  const loaded = page.frames().filter((frame) => frame === page.mainFrame() || frame.url());
  const [main, ...framed] = await Promise.all(loaded.slice(0, MAX_FRAMES).map(read));
  const frames = [main, ...framed].flatMap((frame) => frame ?? []);
  const size = { width: Math.max(width, main?.width ?? 0), height: Math.max(WINDOW_HEIGHT, main?.height ?? 0) };
  const shown = MAX_PICTURES * PICTURE_HEIGHT;
  if (!main) notes.push("The page's text could not be read.");
  if (size.width > width) notes.push(`The page is ${size.width} px wide, and does not fit the window's ${width}.`);
  if (size.height > shown) notes.push(`The screenshots show the first ${shown} of ${size.height} px.`);
  const taking = takeScreenshots(page, Math.min(size.width, 3 * width), size.height);
  const pictures = await within(SCREENSHOT_MS, taking).catch(() => []);
  if (pictures.length === 0) notes.push("No screenshot could be taken.");
  return {
    url: page.url(),
    title: main?.title ?? "",
    text: frames
      .map(({ text }) => text.trim())
      .filter(Boolean)
      .join("\n\n"),
    lacksFont: frames.some(({ lacksFont }) => lacksFont),
    notes,
    events: events.lines(),
    pictures,
  };
}
