// Before there was a history, a project's files were found by their times once it had come to rest. So a project that
// is at work during the upgrade has made files that neither its row nor the history knows of.
import fs from "node:fs";
import path from "node:path";
import { decode, encode } from "./json.ts";
import type { Db } from "./store.ts";

const NOT_WORK = /^(node_modules|venv|__pycache__|\.(git|hg|svn|venv|muster|DS_Store|\w*cache|tox|gradle|next))$/;

function changedSince(dir: string, since: number, folder = ""): string[] {
  try {
    return fs.readdirSync(path.join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      const file = folder + entry.name;
      if (NOT_WORK.test(entry.name)) return [];
      if (entry.isDirectory()) return changedSince(dir, since, `${file}/`);
      return fs.lstatSync(path.join(dir, file)).ctimeMs >= since ? file : [];
    });
  } catch {
    return [];
  }
}

export async function listUnrecordedFiles(db: Db): Promise<void> {
  const projects = db.selectFrom("projects").innerJoin("scopes", "scopes.id", "projects.id");
  const atWork = projects
    .select(["projects.id", "settings", "deliverables", "working_since"])
    .where("working_since", "is not", null);
  for (const { id, settings, deliverables, working_since } of await atWork.execute()) {
    const { dir, isolation } = decode(settings);
    if (!dir || isolation) continue;
    const found = changedSince(dir, working_since ?? 0).map((file) => ({ id: file, type: "file", path: file }));
    const all = new Map([...found, ...(deliverables ? decode(deliverables) : [])].map((item) => [item.path, item]));
    await db
      .updateTable("projects")
      .set({ deliverables: encode([...all.values()]) })
      .where("id", "=", id)
      .execute();
  }
}
