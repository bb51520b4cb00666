import { json, number, same } from "./answers.mjs";

const { costs, cheapest } = json("answer.json");
const letter = (name) =>
  String(name)
    .replace(/vendor/i, "")
    .trim()
    .toUpperCase();
const found = Object.entries(costs).map(([name, cost]) => [letter(name), Math.round(number(cost) * 100) / 100]);
same("costs", found.sort(), [
  ["A", 252],
  ["B", 259.8],
  ["D", 246],
]);
same("cheapest", letter(cheapest), "D");
