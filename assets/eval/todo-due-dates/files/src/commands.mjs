import { loadItems, saveItems } from "./store.mjs";
import { showList } from "./view.mjs";

export function run([command, ...words], { file }) {
  const items = loadItems(file);
  if (command === "list") return showList(items);
  if (command === "add") {
    if (words.length === 0) throw new Error("A title is needed");
    const id = Math.max(0, ...items.map((item) => item.id)) + 1;
    saveItems(file, [...items, { id, done: false, title: words.join(" ") }]);
    return `Added ${id}`;
  }
  if (command !== "done") throw new Error(`Unknown command: ${command}`);
  const item = items.find(({ id }) => id === Number(words[0]));
  if (!item) throw new Error(`No item ${words[0]}`);
  item.done = true;
  saveItems(file, items);
  return `Finished ${item.id}`;
}
