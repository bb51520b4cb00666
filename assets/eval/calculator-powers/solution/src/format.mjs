import { parse } from "./parse.mjs";

const LEVELS = { "+": 1, "-": 1, "*": 2, "/": 2, negate: 3, "^": 4 };

function print(node, least) {
  if (typeof node === "number") return String(node);
  if (node.name) return `${node.name}(${node.args.map((arg) => print(arg, 0)).join(", ")})`;
  const level = LEVELS[node.op];
  const [left, right] = node.op === "^" ? [level + 1, LEVELS.negate] : [level, level + 1];
  const text =
    node.op === "negate"
      ? `-${print(node.right, level)}`
      : `${print(node.left, left)} ${node.op} ${print(node.right, right)}`;
  return level < least ? `(${text})` : text;
}

export const format = (text) => print(parse(text), 0);
