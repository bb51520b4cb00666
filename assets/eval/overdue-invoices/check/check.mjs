import { lines, number, same } from "./answers.mjs";

const cells = (line) => (line.match(/\s*"[^"]*"|[^,]+/g) ?? []).map((cell) => cell.replaceAll('"', "").trim());
const [header, ...rows] = lines("overdue.csv").map(cells);
same("the header", header, ["account", "invoices", "amount"]);
const found = rows.map(([account, ...figures]) => [account, ...figures.map((n) => Math.round(number(n) * 100) / 100)]);
same("the rows", found.sort(), [
  ["C1", 2, 650.5],
  ["C2", 2, 415.25],
  ["C3", 2, 1740],
  ["C5", 2, 448.8],
  ["C6", 1, 710],
]);
