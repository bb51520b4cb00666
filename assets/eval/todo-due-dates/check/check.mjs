import fs from "node:fs";
import { cases, load, pass } from "./code.mjs";

const { run } = await load("src/commands.mjs");
const folder = fs.mkdtempSync("check-");
let file = `${folder}/items`;
const todo = (line) => run(line.split(" "), { file, today: "2031-03-10" });
fs.writeFileSync(file, "2|open|ship|2031-01-01\n9|done|2031-01-02|a|b\n");
cases(todo, [
  ["list", "2. [ ] ship|2031-01-01\n9. [x] 2031-01-02|a|b"],
  ["list --overdue", "Nothing to do"],
  ["add pay --due 2031-03-09 the|rent", "Added 10"],
  ["add --due 2031-03-10 call", "Added 11"],
  ["add leap --due 2032-02-29", "Added 12"],
  ["add plain", "Added 13"],
  ["due 9 2031-03-09", "Updated 9"],
  ["due 2 2030-01-01", "Updated 2"],
  ["due 2 none", "Updated 2"],
  ["done 12", "Finished 12"],
  ...["add x --due 2031-02-29", "add x --due", "add --due 2031-04-01", "due 11 2031-4-1", "due 11", "due 7 none"].map(
    (line) => [line, Error],
  ),
]);
// The dates have to be in the file itself.
fs.copyFileSync(file, `${folder}/copy`);
file = `${folder}/copy`;
const late = "10. [ ] pay the|rent (overdue 2031-03-09)";
const all = [
  "9. [x] 2031-01-02|a|b (due 2031-03-09)",
  late,
  "11. [ ] call (due 2031-03-10)",
  "12. [x] leap (due 2032-02-29)",
  "2. [ ] ship|2031-01-01",
  "13. [ ] plain",
];
cases(todo, [
  ["list", all.join("\n")],
  ["list --overdue", late],
]);
pass();
