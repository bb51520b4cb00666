import { tokenize } from "./tokenize.mjs";

export function parse(text) {
  const tokens = tokenize(text);
  const chain = (operators, operand) => () => {
    let left = operand();
    while (operators.includes(tokens[0])) left = { op: tokens.shift(), left, right: operand() };
    return left;
  };
  const product = chain(["*", "/"], atom);
  const sum = chain(["+", "-"], product);

  function atom() {
    const token = tokens.shift();
    if (typeof token === "number") return token;
    if (token !== "(") throw new SyntaxError(`Unexpected ${token}`);
    const inner = sum();
    if (tokens.shift() !== ")") throw new SyntaxError("Expected )");
    return inner;
  }

  const tree = sum();
  if (tokens.length > 0) throw new SyntaxError(`Unexpected ${tokens[0]}`);
  return tree;
}
