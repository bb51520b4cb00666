const LIST = "[0-9A-Za-z-]+(?:\\.[0-9A-Za-z-]+)*";
const VERSION = new RegExp(`^(\\d+\\.\\d+\\.\\d+)(?:-(${LIST}))?(?:\\+${LIST})?$`);

function parse(text) {
  const match = VERSION.exec(text);
  const ids = match?.slice(1).flatMap((list) => list?.split(".") ?? []);
  if (!ids || ids.some((id) => /^0\d+$/.test(id))) throw new SyntaxError(`Not a version: ${text}`);
  // As text, "#" with padded digits sorts below "a" with an identifier, and "z", a release, above both.
  const keys = ids.map((id) => (/^\d+$/.test(id) ? `#${id.padStart(40, "0")}` : `a${id}`));
  return [...keys, ...(match[2] ? [] : ["z"])].join(" ");
}

export function compareVersions(a, b) {
  const [x, y] = [parse(a), parse(b)];
  return Number(x > y) - Number(x < y);
}
