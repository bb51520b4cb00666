export function matchGlob(pattern, path) {
  let depth = 0;
  const source = pattern.replace(/\\.|\*\*\/|\[[^\]]+\]|./g, (token) => {
    if (token === "**/") return "(?:[^/]+/)*";
    if (token === "*") return "[^/]*";
    if (token === "?") return "[^/]";
    if (token[0] === "[") return token.replace("[!", "[^/");
    if (token === "{" || token === "}") {
      depth += token === "{" ? 1 : -1;
      return token === "{" ? "(?:" : ")";
    }
    return token === "," && depth > 0 ? "|" : token.at(-1).replace(/\W/, "\\$&");
  });
  return new RegExp(`^${source}$`).test(path);
}
