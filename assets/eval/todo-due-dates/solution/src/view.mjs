export function showList(items, today, onlyOverdue) {
  const isLate = (item) => !item.done && item.due && item.due < today;
  const note = (item) => (item.due ? ` (${isLate(item) ? "overdue" : "due"} ${item.due})` : "");
  const lines = items
    .filter((item) => !onlyOverdue || isLate(item))
    .sort((a, b) => (a.due || "none").localeCompare(b.due || "none") || a.id - b.id)
    .map((item) => `${item.id}. [${item.done ? "x" : " "}] ${item.title}${note(item)}`);
  return lines.join("\n") || "Nothing to do";
}
