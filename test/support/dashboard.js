// A signed-in dashboard for one test, with the words to drive it.
import { afterAll, expect, onTestFinished } from "vitest";
import { accessibilityFaults, CHROMIUM, launch, linkIn, watchedPage } from "./browser.js";
import { gateway } from "./gateway.js";
import { gate } from "./model.js";
import { needs, world } from "./world.js";

let browser;
afterAll(async () => (await browser)?.close());

/** The test fails if a script has thrown, the content security policy was breached, or a request went elsewhere. */
export async function newPage(context, options) {
  needs(context, CHROMIUM);
  browser ??= launch();
  const page = await watchedPage(await browser, options);
  onTestFinished(async () => {
    await page.close();
    expect(page.faults).toEqual([]);
  });
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  return Object.assign(page, {
    button,
    drawer: page.getByRole("complementary"),
    dialog: page.getByRole("dialog"),
    region: (name) => page.getByRole("region", { name, exact: true }),
    link: (name) => page.getByRole("link", { name, exact: true }),
    node: (id) => page.getByTestId(`rf__node-${id}`),
    shows: (text, within = page.locator("body")) => expect.poll(() => within.innerText()).toMatch(text),
    /** Presses a button that asks a question, and answers it. */
    async answer(name, within, text) {
      await button(name, within).click();
      if (text) await page.dialog.getByRole("textbox").fill(text);
      await button(name, page.dialog).click();
    },
    /** Presses a button, and holds its request to `route` back until `meanwhile` is done. */
    async whileSending(pressed, route, meanwhile) {
      const held = gate();
      const hold = (one) => (one.request().method() === "POST" ? held.then(() => one.continue()) : one.continue());
      await page.route(`**${route}`, hold);
      await pressed.click();
      await meanwhile();
      held.open();
    },
    takesNoInput: (field) => expect.poll(() => field.isEditable()).toBe(false),
    isAccessible: async () => expect(await accessibilityFaults(page)).toEqual([]),
  });
}

export async function dashboard(context, script, config, options) {
  const page = await newPage(context, options);
  const w = await world(script, config);
  const g = await gateway(w);
  await page.goto(linkIn(g.stdout));
  /** Starts a project "p", and opens it. */
  async function run(tasks, fields) {
    await g.post("/v1/projects", { plan: { project: "p", tasks, ...fields }, dir: w.at("dir") });
    await page.goto(`${g.url}/projects/p`);
  }
  return { w, g, page, run };
}
