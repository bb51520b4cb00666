// A project's page, in Chromium: judging its work, and directing what comes next.
import { expect, test } from "vitest";
import { linkIn } from "../support/browser.js";
import { dashboard, newPage } from "../support/dashboard.js";
import { pdfFile, pdfText } from "../support/documents.js";
import { gateway } from "../support/gateway.js";
import { repository } from "../support/git.js";
import { approve, ask, cast, dictation, exec, partial, planning, planOf, trying, write } from "../support/model.js";
import { inStore } from "../support/store.js";
import { checkpoint, command, statuses, task, world } from "../support/world.js";

const HOUR = 3_600_000;
const TABLE = `|${"Region|".repeat(8)}\n|${"-|".repeat(8)}\n|${"1,234,567.89|".repeat(8)}`;
const PAGE = `<h1>Shop</h1><script>document.title = "keys " + localStorage.length + ", cookie " + document.cookie</script>`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 3"><circle cx="2" cy="2" r="1"/><script>alert(1)</script></svg>`;

/** Makes it an hour since the project last moved. */
function idleForAnHour(w) {
  inStore(w, `update runs set started_at = started_at - ${HOUR}, touched_at = touched_at - ${HOUR}`);
  inStore(w, `update projects set created_at = created_at - ${HOUR}, updated_at = updated_at - ${HOUR}`);
}

test("a person answers, approves, judges the proof and the changes, follows up, and undoes", async (context) => {
  const answer = dictation();
  const team = cast({
    build: [
      ask("Which currency?", "EUR", "CNY"),
      write("pkg/__init__.py", "a = 1\n"),
      write("notes.txt", "one\n2\nthree\n"),
      exec("rm old.txt; seq 30000 > big.txt"),
      answer,
    ],
    wrap: () => `I made pkg/__init__.py, and 3*4*5 is **60**.\n\n${TABLE}\n\nAssumed: prices include tax`,
    "last-review": trying(approve("It holds", [{ met: true, evidence: "I saw 2 in notes.txt" }])),
    more: [write("more.txt", "more\n"), partial("half of it", "the __March__ numbers")],
  });
  const { w, g, page } = await dashboard(context, planning(Array(2).fill(planOf([task("more")])), team));
  w.write("dir/notes.txt", "one\ntwo\nthree\n");
  w.write("dir/old.txt", "old\n");
  const tasks = [
    task("build", [], { verify: ["test -f pkg/__init__.py"] }),
    command("sum", "echo '3*4*5 _a_' | tee sum.txt"),
    checkpoint("first", ["build"]),
    checkpoint("second", ["sum"]),
    task("wrap", ["first", "second"]),
  ];
  const plan = { project: "p", goal: "Price the catalogue", criteria: ["The notes use digits"], tasks };
  await g.post("/v1/projects", { plan, dir: w.at("dir"), ask: true });
  await page.goto(`${g.url}/projects/p?view=files`);
  const needs = page.region("Needs you");
  await page.shows(/Which currency.*second/s, needs);
  await page.isAccessible();
  await page.button("CNY").click();
  await page.link("pkg/__init__.py new").click();
  await page.shows("a = 1");
  await answer.say("Built");
  await answer.end();

  await expect.poll(() => page.button("Approve").count()).toBe(2);
  await page.link("Files to approve").first().click();
  await page.shows(/checkpoint "first".*big.txt.*old.txt\s+deleted/s);
  expect(await page.locator(".file-rows").innerText()).not.toContain("sum.txt");
  await page.isAccessible();

  // The second click comes when the other checkpoint's button is under the pointer.
  const { x, y } = await page.button("Approve").first().boundingBox();
  await page.mouse.click(x + 20, y + 10);
  await expect.poll(() => page.button("Approve").count()).toBe(1);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.button("Approve with a note").click();
  await page.dialog.getByRole("textbox").fill("Mind the tax");
  expect(statuses(await g.get("/v1/projects/p"))).toMatchObject({ first: "done", second: "waiting" });

  // The page hears nothing while the work is done again, as in a tab that has been asleep.
  const { revision } = await g.get("/v1/projects/p/tasks/second");
  await page.route("**/v1/projects/p/**", (route) =>
    route.request().method() === "GET" ? route.abort() : route.continue(),
  );
  await g.post("/v1/projects/p/rerun", { task: "sum" });
  await expect
    .poll(() => g.get("/v1/projects/p/tasks/second"))
    .toSatisfy((now) => now.status === "waiting" && now.revision !== revision);
  await page.button("Approve", page.dialog).click();
  await page.shows("second has changed since you looked", page.dialog);
  await page.unrouteAll();
  await page.reload();
  await page.button("Approve with a note").click();
  await page.button("Approve", page.dialog).click();
  await page.shows(/p\s+completed\s+verified/);
  expect(w.model.last("wrap").user).toContain("Mind the tax");

  await page.link("Report").click();
  await page.shows(/I made pkg\/__init__.py, and 3\*4\*5 is 60.*Files.*pkg\/__init__.py/s, page.locator(".report"));
  await page.isAccessible();
  await page.link("See the proof").click();
  await page.shows(/use digits\s+I saw 2 in notes.txt\s+met/, page.region("What you asked for"));
  await page.shows(/build\s+Passed\s+test -f pkg\/__init__.py/, page.region("What was checked"));
  await page.shows("prices include tax", page.region("Assumed without asking"));
  await page.shows(/Which currency\?\s+CNY/, page.region("What you said"));
  await page.isAccessible();
  await page.link("sum").click();
  await page.shows(/Result\s+.*3\*4\*5 _a_/s, page.drawer);
  await page.keyboard.press("Escape");

  await page.getByLabel("What next?").fill("Add March");
  await page.locator("[type=file]").setInputFiles(w.write("march.csv", "3,4"));
  await page.button("Remove march.csv").waitFor();
  await page.reload();
  await page.whileSending(page.button("Plan a follow-up"), "/follow-up", () =>
    page.getByLabel("What next?").fill("No, Add March too"),
  );
  await page.button("Start").waitFor();
  await page.goBack();
  await page.shows(/has not started yet\s+Add March/);
  await page.link("Go to its plan").click();
  await page.answer("Discard");
  await page.button("Remove march.csv").waitFor();
  expect([await page.getByLabel("What next?").inputValue(), w.has("dir/inputs")]).toEqual([
    "No, Add March too\n\nAdd March",
    false,
  ]);
  await page.locator(".follow-up summary").click();
  await page.locator(".follow-up [name=maxTokens]").fill("900000");
  await page.button("Plan a follow-up").click();
  await page.button("Start").click();
  await page.link("partial").click();
  await page.shows("the __March__ numbers", page.region("What is missing"));
  expect(w.read("dir/inputs/march.csv")).toBe("3,4");
  await page.button("Round 1").click();
  await page.shows("I saw 2 in notes.txt");

  await page.link("Changes").click();
  const diffOf = (name) => page.locator(".file-diff", { hasText: name });
  await page.shows(/−two\s+\+2/, diffOf("notes.txt"));
  await page.shows("deleted", diffOf("old.txt"));
  expect(await diffOf("more.txt").count()).toBe(0);
  await page.isAccessible();
  await diffOf("big.txt").locator("summary").click();
  await page.shows("Show more (29700 left)", diffOf("big.txt"));
  await page.button("Round 2").click();
  await page.shows("+more", diffOf("more.txt"));
  w.write("dir/more.txt", "mine\n");
  await page.button("Undo").click();
  await page.shows(/clash.*more.txt/s, page.dialog);
  await page.isAccessible();
  await page.button("Keep both").click();
  await page.shows("This work has been undone");
  expect(w.read("dir/more.txt")).toBe("mine\n");
  expect(await page.button("Undo").count(), "it would take another round than the one shown").toBe(0);
  await page.shows(/Spent .* this round/, page.region("Models and spending"));
  await page.button("All rounds").click();
  await page.button("Undo").click();
  await page.shows(/old.txt\s+comes back/, page.dialog);
  expect(w.has("dir/old.txt")).toBe(false);
  await page.button("Undo", page.dialog).dblclick();
  await expect.poll(() => w.has("dir/old.txt")).toBe(true);
  await page.answer("Redo");
  await expect.poll(() => w.has("dir/old.txt")).toBe(false);

  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${g.url}/projects/p?view=report&round=1`);
  const cell = page.getByRole("cell").first();
  expect((await cell.boundingBox()).height, "a number stays on one line").toBeLessThan(40);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("files in a worktree are looked at while they are written, and then applied and pushed", async (context) => {
  const page = await newPage(context);
  const answer = dictation();
  const w = await world((request) =>
    cast({ site: [exec(`cp ${w.at("made")}/* . && echo two >> a.txt`), answer] })(request),
  );
  const git = repository(context, w, { "a.txt": "one\n", "untouched.txt": "" });
  git("init", "-q", "--bare", w.at("remote.git"));
  git("remote", "add", "origin", w.at("remote.git"));
  git("push", "-q", "origin", "main");
  w.write("made/index.html", PAGE);
  w.write("made/logo.svg", SVG);
  w.write("made/terms.pdf", pdfFile([pdfText("条款一", 50, 200, 40), "0 0 1 rg 50 50 200 100 re f"]));
  const g = await gateway(w);
  await page.goto(linkIn(g.stdout));
  await g.post("/v1/projects", {
    plan: { project: "p", isolation: "worktree", tasks: [task("site")] },
    dir: w.at("dir"),
  });
  await page.goto(`${g.url}/projects/p?view=files`);
  await page.shows(/a.txt\s+site is working on it\s+changed.*terms.pdf/s);
  await page.shows(/one\s+two/);
  expect(await page.innerText(".file-rows")).not.toContain("untouched");
  await page.getByTitle("terms.pdf").click();
  await page.button("Next page").click();
  await expect.poll(() => page.getByAltText("Page 2 of 2").evaluate((img) => img.naturalWidth)).toBeGreaterThan(0);
  await page.isAccessible();
  await page.getByTitle("logo.svg").click();
  await page.getByRole("img", { name: "logo.svg" }).waitFor();
  await answer.say("Done");
  await answer.end();
  await page.shows(/p\s+completed/);

  await page.getByTitle("index.html").click();
  await expect.poll(() => page.innerText(".file-rows")).not.toContain("working on it");
  const opening = page.context().waitForEvent("page");
  await page.button("Open the page").click();
  const tab = await opening;
  await expect.poll(() => tab.title()).toBe("keys 0, cookie");
  expect([new URL(tab.url()).hostname, await tab.evaluate(() => opener)]).toEqual(["localhost", null]);
  expect(await page.context().cookies(tab.url())).toEqual([]);
  await tab.close();

  await page.link("Changes").click();
  await page.answer("Apply to my checkout");
  await page.shows("4 files of your checkout changed");
  expect(w.read("dir/a.txt")).toBe("one\ntwo\n");
  await page.button("Open a pull request").click();
  await page.button("Push").click();
  await page.shows("muster/p is on origin, to be merged into main");
  await page.isAccessible();
  await page.button("Undo").click();
  await page.shows("out of your checkout", page.dialog);
  await page.button("Undo", page.dialog).click();
  await expect.poll(() => page.innerText("main")).not.toContain("of your checkout changed");
  expect(w.read("dir/a.txt")).toBe("one\n");
});

test("a long graph can be read, a cap is raised, and idle hours are no working time", async (context) => {
  let fault = { status: 503, message: "overloaded" };
  const { w, g, page } = await dashboard(
    context,
    ({ task }) => (task === "t17" && fault) || (task ? "ok" : (fault ?? "ok")),
  );
  const chain = Array.from({ length: 18 }, (_, at) => task(`t${at}`, at ? [`t${at - 1}`] : []));
  await g.post("/v1/projects", { plan: { project: "p", tasks: chain }, dir: w.at("dir"), maxTokens: 500 });
  await page.goto(`${g.url}/projects/p`);
  await page.button("Go on with a higher cap").waitFor();
  const heightOf = async (id) => (await page.node(id).boundingBox()).height;
  await expect.poll(() => heightOf("t9")).toBeCloseTo(56, -1);
  await expect.poll(async () => (await g.get("/v1/projects/p/board")).isDriven).toBe(false);
  await page.locator('.node[data-tone="attention"]').getByText("stopped").waitFor({ state: "attached" });
  expect(await page.locator('.node[data-tone="busy"]').count()).toBe(0);
  expect((await g.get("/v1/projects/p")).tasks.map(({ status }) => status)).toContain("in-progress");
  idleForAnHour(w);

  await page.button("Go on with a higher cap").click();
  const cap = page.getByLabel("Cap on tokens");
  expect(await cap.inputValue()).toBe("200,000");
  await cap.fill("400");
  await page.button("Resume").click();
  await page.shows("has to be above 500 tokens", page.dialog);
  await page.isAccessible();
  await cap.fill("");
  await page.button("Resume").click();
  await page.shows("503 overloaded", page.locator(".need"));
  fault = undefined;
  await page.shows(/p\s+completed/);
  await expect.poll(async () => (await g.get("/v1/projects/p/board")).isDriven).toBe(false);

  await g.post("/v1/projects/p/rerun", { task: "t17" });
  await page.link("Tasks").click();
  await page.getByLabel("Find a task").fill("DONE");
  await expect.poll(() => page.locator(".listed").count()).toBe(18);
  await page.link("Timeline").click();
  await page
    .getByLabel(/^t17 · /)
    .nth(1)
    .waitFor();
  expect(await page.innerText("main")).not.toMatch(/\dh \d+m/);

  const wide = Array.from({ length: 6 }, (_, at) => checkpoint(`part-${at}`, ["start"]));
  const tasks = [checkpoint("start", []), ...wide, checkpoint("end", ["part-0", "part-5"])];
  await g.post("/v1/projects", { plan: { project: "wide", tasks } });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`${g.url}/projects/wide`);
  await expect.poll(() => heightOf("part-5")).toBe(56);
  const { x, width } = await page.node("part-5").boundingBox();
  expect(x + width).toBeLessThan(390);
  await page.isAccessible();
});
