import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as discord from "../../src/channels/discord/format.ts";
import * as feishu from "../../src/channels/feishu/format.ts";
import { rulesIn, whyIgnored } from "../../src/channels/inbound/admission.ts";
import { safeName } from "../../src/channels/inbound/downloads.ts";
import { intentOf } from "../../src/channels/inbound/intent.ts";
import { parseMarkdown, parsePlain } from "../../src/channels/outbound/markdown.ts";
import { partsOf } from "../../src/channels/outbound/parts.ts";
import * as telegram from "../../src/channels/telegram/format.ts";
import { accountsOf, findAccount } from "../../src/config/accounts.ts";
import { settingsSchema } from "../../src/config/schema.ts";
import { messagesIn } from "../../src/i18n/messages.ts";
import { deliverablesOf } from "../../src/projects/deliverables.ts";
import { mainDeliverables } from "../../src/projects/views/main-deliverables.ts";

const seeded = { seed: 1, numRuns: 200 };
const TABLE = "| 名称 | n |\n|---|---|\n| tea | **12** |";

describe("formatting", () => {
  function onTelegram(source) {
    const { text, entities } = telegram.format(parseMarkdown(source));
    return [text, ...entities.map(({ type, offset, length }) => `${type} ${text.slice(offset, offset + length)}`)];
  }
  const onDiscord = (source) => discord.format(parseMarkdown(source));
  function onFeishu(text) {
    const card = JSON.parse(feishu.formattedBody({ text, blocks: parseMarkdown(text), buttons: [] }, "oc_1").content);
    return card.text ?? card.body.elements[0].content;
  }

  test.each([
    ["## 😀 结果\n- **“好”**的 `x`", ["😀 结果\n• “好”的 x", "bold 😀 结果", "bold “好”", "code x"]],
    ["> see [it](https://a.example)", ["see it", "text_link it", "blockquote see it"]],
    ["```js\na *b*\n```", ["a *b*", "pre a *b*"]],
    [TABLE, ["名称  n\n----  --\ntea   12", "pre 名称  n\n----  --\ntea   12"]],
    ["问@boss，a@b.example", ["问@boss，a@b.example", "code @boss"]],
  ])("on Telegram: %j", (source, shown) => expect(onTelegram(source)).toEqual(shown));

  test.each([
    "__init__.py, src/**/*.js and lib/*.ts",
    "2*3*4 and 2 * 3 * 4",
    String.raw`C:\Users\_me\*.txt &amp; <b>`,
    "list[0](x) and [me](tg://user?id=1)",
    "  3. third\n\n\n    muster approve p look",
    "https://a.example/a%20b_c_",
    "https://a.example/@name/post",
  ])("no character is lost from %j", (source) => expect(onTelegram(source)).toEqual([source]));

  test("Discord gets its own Markdown, and plain text is escaped", () => {
    expect(onDiscord("# T\n*a* ||b|| __c__ <@1> https://a.example/x_y")).toBe(
      "**T**\n*a* \\|\\|b\\|\\| \\_\\_c\\_\\_ \\<@1> https://a.example/x_y",
    );
    expect(discord.format(parsePlain("# a *b*"))).toBe("\\# a \\*b\\*");
    expect(onDiscord("~~~\n```\n~~~").match(/```/g)).toHaveLength(2);
  });

  test("Feishu gets three tables at most, no picture that it has not stored, and no mention", () => {
    const tables = onFeishu(Array(5).fill(TABLE).join("\n\n"));
    expect([tables.match(/^\| ---/gm).length, tables.match(/^```$/gm).length]).toEqual([3, 4]);
    expect(onFeishu("![a](https://a.example/b.png) ![c](d.png)")).not.toMatch(/!\[[^\]]*\]\(/);
    for (const text of ['<at user_id="all"></at> @_all', "**a** <at id=all></at> `<AT id=all>`"])
      expect(onFeishu(text)).not.toMatch(/<at|@_all/i);
  });

  test("every part fits once it is formatted, and no word is lost", () => {
    const pieces = [
      "**b** ",
      "@name ",
      "_",
      "*",
      "<",
      "\n",
      "\n\n",
      "字",
      "`c` ",
      `\n${TABLE}\n`,
      "\n```\n",
      "\\",
      '"',
    ];
    const runs = fc.array(fc.tuple(fc.constantFrom(...pieces), fc.integer({ min: 1, max: 400 })), { maxLength: 6 });
    const limits = [
      { maxLength: 4096, fits: telegram.fits },
      { maxLength: 2000, fits: discord.fits },
      { maxLength: 4000, fits: feishu.fits },
    ];
    const property = fc.property(runs, fc.constantFrom(...limits), (repeats, limit) => {
      const whole = repeats.map(([piece, count]) => piece.repeat(count)).join("");
      const parts = partsOf(whole, true, limit);
      expect(parts.filter(({ blocks }) => !limit.fits(blocks))).toEqual([]);
      const lettersOf = (text) => text.replace(/\P{L}/gu, "");
      expect(lettersOf(parts.map(({ text }) => text).join(""))).toBe(lettersOf(whole));
    });
    fc.assert(property, { ...seeded, numRuns: 40 });
  });
});

test.each([
  ["谢谢你！🙏", "talk"],
  ["OK, thanks", "talk"],
  ["👍", "talk"],
  ["好，再加一张图", "reply"],
  ["/follow-up shorter", "reply"],
  ["/status", "command"],
])("%s in reply to a report is a %s", (typed, type) => {
  expect(intentOf(typed, { files: [], problems: [], subject: { projectId: "p" } }).type).toBe(type);
});

describe("a file's name", () => {
  test.each([
    ["销售 Q3.XLSX", "销售 Q3.XLSX"],
    [".env", "_env"],
    ["-rf", "_rf"],
    ["invoice\u202Efdp.exe", "invoicefdp.exe"],
    [`${"长".repeat(200)}.pdf`, `${"长".repeat(55)}.pdf`],
  ])("%j", (given, name) => expect(safeName(given)).toBe(name));

  test("is always one plain name that a file system takes", () => {
    const given = fc.array(
      fc.oneof(fc.constantFrom("..", "/", "\\", ".", " ", "\0", "CON"), fc.string({ unit: "binary" })),
    );
    const property = fc.property(given, (pieces) => {
      const name = safeName(pieces.join(""));
      expect(name).toMatch(/^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u);
      expect(Buffer.byteLength(name)).toBeLessThan(245);
    });
    fc.assert(property, seeded);
  });
});

test.each([
  ["chart.png notes/a.md analyse.py report.md report.pdf .env", "report.pdf notes/a.md chart.png"],
  ["src/a.ts src/b.ts src/logo.png README.md package.json index.html", ""],
  ["tidy.py", "tidy.py"],
  ["~src/a.ts -old.md", ""],
  ["a.md b.md final.json data/x.csv", "final.json a.md b.md data/x.csv"],
])("the main deliverables of %s", (listed, wanted) => {
  const changes = { "~": "changed", "-": "deleted" };
  const files = listed
    .split(" ")
    .map((name) => ({ path: name.replace(/^[~-]/, ""), change: changes[name[0]] ?? "made" }));
  expect(mainDeliverables(deliverablesOf(files), ["./final.json"]).join(" ")).toBe(wanted);
});

describe("OpenClaw's keys for Feishu", () => {
  const accountsWith = (feishu) => accountsOf(settingsSchema.parse({ channels: { feishu } }), {});
  function heard(settings, id, senderId = "ou_a") {
    const [account] = accountsWith({ allowFrom: ["feishu:user:ou_a"], ...settings });
    const room = { kind: id ? "group" : "direct", id };
    const warning = whyIgnored(account, { kind: "text", room, senderId });
    return warning?.(messagesIn()) ?? (rulesIn(account, room).requireMention ? "mentions" : "all");
  }

  test.each([
    [{}, undefined, /^all/],
    [{ dmPolicy: "disabled" }, undefined, /dmPolicy is disabled/],
    [{ dmPolicy: "open", allowFrom: ["*"] }, undefined, /add "ou_a"/],
    [{}, "oc_1", /^mentions/],
    [{ requireMention: false }, "oc_1", /^all/],
    [{ groups: { oc_1: { requireMention: false } } }, "oc_1", /^all/],
    [{ groups: { oc_1: { enabled: false } } }, "oc_1", /oc_1 is ignored/],
    [{ groups: { oc_1: { allowFrom: ["ou_b"] } } }, "oc_1", /add "ou_a" to channels.feishu.groups.oc_1.allowFrom/],
    [{ groupPolicy: "allowlist" }, "oc_1", /oc_1 is ignored/],
    [{ groupPolicy: "allowlist", groupAllowFrom: "oc_1" }, "oc_1", /^mentions/],
    [{ groupPolicy: "allowlist", groups: { oc_1: {} } }, "oc_1", /^mentions/],
    [{ groupPolicy: "disabled", groups: { oc_1: {} } }, "oc_1", /oc_1 is ignored/],
  ])("%j in %s", (settings, id, shown) => expect(heard(settings, id)).toMatch(shown));

  test("a group's own list admits its people only there, and * admits nobody", () => {
    const groups = { oc_1: { allowFrom: ["ou_b"] }, oc_2: { allowFrom: ["*"] } };
    const seen = ["oc_1", "oc_2", undefined].map((id) => heard({ groups }, id, "ou_b"));
    expect(seen).toEqual(["mentions", expect.stringMatching(/ignored/), expect.stringMatching(/ignored/)]);
  });

  test("an account has its own app and server, and defaultAccount is the one that sends", () => {
    const accounts = { a: { appId: "cli_a", appSecret: "1" }, b: { appId: "cli_b", appSecret: "2", domain: "Lark" } };
    const all = accountsWith({ accounts, defaultAccount: "B", mediaMaxMb: 5 });
    expect(findAccount(all, "feishu")).toMatchObject({ appId: "cli_b", apiRoot: "https://open.larksuite.com" });
    expect(findAccount(all, "feishu", "a")).toMatchObject({ apiRoot: "https://open.feishu.cn", fileMb: { upload: 5 } });
  });
});

test.each(["discord", "telegram"])("%s takes defaultAccount and mediaMaxMb too", (channel) => {
  const settings = { accounts: { a: {}, b: {} }, defaultAccount: "b", mediaMaxMb: "0" };
  const accounts = accountsOf(settingsSchema.parse({ channels: { [channel]: settings } }), {});
  expect(findAccount(accounts, channel)).toMatchObject({ id: "b", fileMb: { download: 0, upload: 0 } });
});
