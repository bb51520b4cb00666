import fs from "node:fs";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { findBrowser, hasBrowser } from "../../src/tools/browser/find.ts";
import { printToPdf } from "../../src/tools/browser/pdf.ts";
import { serve } from "../support/server.js";
import { folder, needs } from "../support/world.js";

function configWith(files, settings = {}) {
  files.write(".muster/muster.json", settings);
  return loadConfig({ HOME: files.root, PATH: process.env.PATH });
}

test("a browser that the setting names but that is missing is not replaced by another", async () => {
  expect(findBrowser(await configWith(folder(), { tools: { browser: { path: "~/none" } } }))).toBeUndefined();
});

test("a browser is not searched for on every turn, but again when the config is reloaded", async () => {
  const files = folder();
  const settings = { tools: { browser: { path: "~/chrome" } } };
  const config = await configWith(files, settings);
  expect(hasBrowser(config)).toBe(false);
  fs.writeFileSync(`${files.root}/chrome`, "", { mode: 0o755 });
  expect([hasBrowser(config), hasBrowser(await configWith(files, settings))]).toEqual([false, true]);
});

test("a PDF is printed with no script, file or request", { timeout: 60_000 }, async (context) => {
  needs(context, "chromium");
  const files = folder();
  const site = await serve((_, response) => response.end());
  const svg = files.write(
    "a.svg",
    '<svg xmlns="http://www.w3.org/2000/svg"><a href="https://leak.invalid/"><text y="20">x</text></a></svg>',
  );
  const html = `<title>Kept</title><meta http-equiv="refresh" content="0;${site.url}/away"><h1>Sales</h1>
    <script>document.title = "Scripted"</script><img src="${site.url}/a.png"><iframe src="file://${svg}"></iframe>`;
  const bytes = await printToPdf(await configWith(files), html, new AbortController().signal);
  const pdf = Buffer.from(bytes).toString("latin1");
  expect(pdf).toMatch(/^%PDF[\s\S]*\/Title \(Kept\)/);
  expect(pdf).not.toContain("leak.invalid");
  expect(site.requests).toEqual([]);
});
