// An agent is shown the small outputs that exist before it starts.
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { inTurn, never, write } from "../support/model.js";
import { KEY, task, world } from "../support/world.js";

const outputs = ["清单.txt", "large.txt", "binary.dat", "empty.txt", "folder", "link.txt", "new.txt"];

async function withOutputs(script, config) {
  const w = await world(script, config);
  w.write("dir/清单.txt", `\ufeff牛奶\r\n${KEY}\r\n`);
  w.write("dir/large.txt", "large ".repeat(1000));
  w.write("dir/binary.dat", Buffer.from([0xc3, 0x28, 0]));
  w.write("dir/empty.txt", "");
  w.write("dir/folder/inner.txt", "inner");
  symlinkSync(w.write("outside.txt", "outside"), w.at("dir/link.txt"));
  return w;
}
const shownIn = ({ user }) => [...user.matchAll(/<muster-data file="(.*)">/g)].map(([, file]) => file);

test("only small text in the directory is shown, masked, and once across a crash", async () => {
  const w = await withOutputs(inTurn(never, write("清单.txt", "豆腐"), write("new.txt", "new"), "Done."));
  const running = w.run([task("a", [], { outputs })]);
  await w.asked(1);
  await running.kill();
  await w.muster("resume").exits(0);
  expect(w.model.requests.map(shownIn)).toEqual(Array(4).fill(["清单.txt"]));
  expect(w.model.requests[0].user).toContain(">\n牛奶");
  expect(w.model.requests[0].user).not.toContain(KEY);
  expect(w.results().join()).not.toContain("had not read");
});

test("an agent that may not read is shown nothing", async () => {
  const w = await withOutputs(inTurn(write("new.txt", "new"), "Done."), { tools: { deny: ["read"] } });
  await w.attempt(0, { outputs });
  expect(shownIn(w.model.requests[0])).toEqual([]);
});
