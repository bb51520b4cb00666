import fs from "node:fs";

export function loadItems(file) {
  if (!fs.existsSync(file)) return [];
  const lines = fs.readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => {
    const [id, state, ...title] = line.split("|");
    return { id: Number(id), done: state === "done", title: title.join("|") };
  });
}

export function saveItems(file, items) {
  fs.writeFileSync(file, items.map((item) => `${item.id}|${item.done ? "done" : "open"}|${item.title}\n`).join(""));
}
