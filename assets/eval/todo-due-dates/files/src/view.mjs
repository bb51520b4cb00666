export function showList(items) {
  return items.map((item) => `${item.id}. [${item.done ? "x" : " "}] ${item.title}`).join("\n") || "Nothing to do";
}
