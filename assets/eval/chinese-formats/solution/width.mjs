const widthOf = (chars) => chars.reduce((sum, char) => sum + (char < "\x80" || char === "…" ? 1 : 2), 0);

export function truncate(text, width) {
  const chars = [...text];
  if (widthOf(chars) <= width) return text;
  while (widthOf(chars) >= width) chars.pop();
  return `${chars.join("")}…`;
}
