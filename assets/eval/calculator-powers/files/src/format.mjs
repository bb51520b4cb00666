import { parse } from "./parse.mjs";

const LEVELS = { "+": 1, "-": 1, "*": 2, "/": 2 };

function print(node, least) {
  if (typeof node === "number") return String(node);
  const level = LEVELS[node.op];
  const text = `${print(node.left, level)} ${node.op} ${print(node.right, level + 1)}`;
  return level < least ? `(${text})` : text;
}

export const format = (text) => print(parse(text), 0);
