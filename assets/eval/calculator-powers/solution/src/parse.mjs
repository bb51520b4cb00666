import { tokenize } from "./tokenize.mjs";

export function parse(text) {
  const tokens = tokenize(text);
  const accept = (token) => tokens[0] === token && tokens.shift();
  const chain = (operators, operand) => () => {
    let left = operand();
    while (operators.includes(tokens[0])) left = { op: tokens.shift(), left, right: operand() };
    return left;
  };
  const sum = chain(["+", "-"], chain(["*", "/"], unary));

  function unary() {
    if (accept("-")) return { op: "negate", left: 0, right: unary() };
    const left = atom();
    return accept("^") ? { op: "^", left, right: unary() } : left;
  }

  function atom() {
    if (typeof tokens[0] === "number") return tokens.shift();
    const name = accept("min") || accept("max");
    if (!accept("(")) throw new SyntaxError(`Unexpected ${tokens[0]}`);
    const args = [sum()];
    while (name && accept(",")) args.push(sum());
    if (!accept(")")) throw new SyntaxError("Expected )");
    return name ? { name, args } : args[0];
  }

  const tree = sum();
  if (tokens.length > 0) throw new SyntaxError(`Unexpected ${tokens[0]}`);
  return tree;
}
