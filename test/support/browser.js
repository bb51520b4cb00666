// The dashboard in a real Chromium, which is kept from reaching anything but this machine.
import fs from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import which from "which";

/** The headless shell draws no window around each page, which saves nearly half of a test's CPU time. */
export const CHROMIUM = process.env.CHROMIUM ?? which.sync("chromium-headless-shell", { nothrow: true }) ?? "chromium";
const AXE = fs.readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export const launch = () =>
  chromium.launch({
    executablePath: which.sync(CHROMIUM),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });

/** A page that notes in `faults` each script error, breach of the content security policy, and request that goes elsewhere. */
export async function watchedPage(browser, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, reducedMotion: "reduce", ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  const isLocal = (url) => new URL(url.replace(/^blob:/, "")).hostname === "127.0.0.1";
  page.on("request", (request) => isLocal(request.url()) || faults.push(request.url()));
  return Object.assign(page, { faults });
}

/** What axe finds serious or critical. */
export async function accessibilityFaults(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(
      ({ id, nodes }) => `${id}: ${nodes.map(({ html, failureSummary }) => `${html} ${failureSummary}`).join("\n")}`,
    );
}

/** The link that a gateway, or a run with --ui, has printed. */
export const linkIn = (output) => /http:\S+\?signin=\S+/.exec(output)?.[0];
