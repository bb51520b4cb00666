import { loadItems, saveItems } from "./store.mjs";
import { showList } from "./view.mjs";

function parseDate(text) {
  if (!text || new Date(text).toJSON()?.slice(0, 10) !== text) throw new Error(`Not a date: ${text}`);
  return text;
}

export function run([command, ...words], { file, today }) {
  const items = loadItems(file);
  if (command === "list") return showList(items, today, words.includes("--overdue"));
  if (command === "add") {
    const due = words.includes("--due") ? parseDate(words.splice(words.indexOf("--due"), 2)[1]) : undefined;
    if (words.length === 0) throw new Error("A title is needed");
    const id = Math.max(0, ...items.map((item) => item.id)) + 1;
    saveItems(file, [...items, { id, done: false, due, title: words.join(" ") }]);
    return `Added ${id}`;
  }
  if (command !== "done" && command !== "due") throw new Error(`Unknown command: ${command}`);
  const item = items.find(({ id }) => id === Number(words[0]));
  if (!item) throw new Error(`No item ${words[0]}`);
  if (command === "done") item.done = true;
  else item.due = words[1] === "none" ? undefined : parseDate(words[1]);
  saveItems(file, items);
  return `${command === "done" ? "Finished" : "Updated"} ${item.id}`;
}
