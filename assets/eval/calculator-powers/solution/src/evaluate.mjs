import { parse } from "./parse.mjs";

function evaluate(node) {
  if (typeof node === "number") return node;
  if (node.name) return Math[node.name](...node.args.map(evaluate));
  const [a, b] = [evaluate(node.left), evaluate(node.right)];
  return { "+": a + b, "-": a - b, "*": a * b, "/": a / b, "^": a ** b, negate: -b }[node.op];
}

export const calculate = (text) => evaluate(parse(text));
