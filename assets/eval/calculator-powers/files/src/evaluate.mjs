import { parse } from "./parse.mjs";

function evaluate(node) {
  if (typeof node === "number") return node;
  const [a, b] = [evaluate(node.left), evaluate(node.right)];
  return { "+": a + b, "-": a - b, "*": a * b, "/": a / b }[node.op];
}

export const calculate = (text) => evaluate(parse(text));
