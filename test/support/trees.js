// Directory trees, exactly: names as bytes, contents, modes, links and empty folders.
import fs from "node:fs";

export const bytePath = (dir, name) => Buffer.concat([Buffer.from(`${dir}/`), Buffer.from(name, "latin1")]);

/** By path, with one character for each byte of a name or a content. */
export function treeOf(dir, folder = "", tree = {}) {
  for (const name of fs.readdirSync(bytePath(dir, folder), "latin1")) {
    const file = bytePath(dir, folder + name);
    const stats = fs.lstatSync(file);
    const content = stats.isFile()
      ? fs.readFileSync(file, "latin1")
      : stats.isSymbolicLink()
        ? fs.readlinkSync(file, "latin1")
        : "";
    tree[folder + name] = `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) treeOf(dir, `${folder}${name}/`, tree);
  }
  return tree;
}

/** Carries out edits such as `{ do: "write", path, text }`. One that the tree does not allow is passed over. */
export function applyEdits(dir, edits) {
  for (const { do: verb, path, text, to, mode } of edits) {
    const file = bytePath(dir, path);
    const parents = path
      .split("/")
      .slice(0, -1)
      .map((_, index, all) => bytePath(dir, all.slice(0, index + 1).join("/")));
    const isLink = (one) => fs.lstatSync(one, { throwIfNoEntry: false })?.isSymbolicLink();
    const clear = () => {
      for (const parent of parents) fs.mkdirSync(parent, { recursive: true });
      remove(file);
    };
    try {
      if (parents.some(isLink) || (["append", "prepend", "chmod"].includes(verb) && isLink(file))) continue;
      if (["write", "link", "folder", "remove"].includes(verb)) clear();
      if (verb === "write") fs.writeFileSync(file, text, "latin1");
      if (verb === "link") fs.symlinkSync(Buffer.from(to, "latin1"), file);
      if (verb === "folder") fs.mkdirSync(file);
      if (verb === "append") fs.appendFileSync(file, text, "latin1");
      if (verb === "prepend") fs.writeFileSync(file, text + fs.readFileSync(file, "latin1"), "latin1");
      if (verb === "chmod") fs.chmodSync(file, fs.lstatSync(file).isDirectory() ? mode | 0o700 : mode);
      if (verb === "move" && !to.includes("/")) fs.renameSync(file, bytePath(dir, to));
    } catch (error) {
      if (!error.syscall) throw error;
    }
  }
}

function remove(file) {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats && fs.unlinkSync(file);
  for (const name of fs.readdirSync(file, "buffer")) remove(Buffer.concat([file, Buffer.from("/"), name]));
  fs.rmdirSync(file);
}
