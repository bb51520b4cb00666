export function wrap(text, width) {
  const lines = [];
  for (const piece of text.match(new RegExp(`\\S{1,${width}}`, "g")) ?? []) {
    if (lines.length > 0 && lines.at(-1).length + 1 + piece.length <= width) lines.push(`${lines.pop()} ${piece}`);
    else lines.push(piece);
  }
  return lines;
}
