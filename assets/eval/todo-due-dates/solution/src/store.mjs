import fs from "node:fs";

export function loadItems(file) {
  if (!fs.existsSync(file)) return [];
  const lines = fs.readFileSync(file, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => {
    const [id, status, ...title] = line.split("|");
    const [state, due] = status.split("@");
    return { id: Number(id), done: state === "done", due, title: title.join("|") };
  });
}

export function saveItems(file, items) {
  const line = ({ id, done, due = "", title }) => `${id}|${done ? "done" : "open"}@${due}|${title}\n`;
  fs.writeFileSync(file, items.map(line).join(""));
}
