// The few of a project's files that a person wants in a chat: what was made to be read, and not the code or its assets.
import { isPrivate } from "../../tools/browser/site.ts";
import { type Deliverable, declaredPathOf } from "../deliverables.ts";

/** In the order in which they are sent. */
const DOCUMENTS = [
  /\.(pdf|docx?|xlsx?|pptx?|epub|zip)$/i,
  /\.(md|txt|html?|csv|tsv)$/i,
  /\.(png|jpe?g|gif|webp|svg)$/i,
];

/** Beside code, these are parts of the program. */
const PROGRAM_PART =
  /(^|\/)(src|lib|app|public|static|assets|templates|tests?|fixtures|node_modules)\/|(^|\/)(requirements[^/]*|CMakeLists|robots)\.txt$|(^|\/)(README|CHANGELOG|LICENSE|CONTRIBUTING|AGENTS)[^/]*$|\.html?$/i;

/** So few new files are the work itself, whatever their kind. */
const FEW = 3;

const stemOf = (file: string) => file.replace(/\.\w+$/, "");

/** `declared` are the paths that the plan has named as its deliverables. They come first. */
export function mainDeliverables(changed: Deliverable[], declared: (string | undefined)[]): string[] {
  const files = changed.filter(({ path, change }) => change !== "deleted" && !path.endsWith("/") && !isPrivate(path));
  const hasCode = files.some(({ type }) => type === "code" || type === "test");
  const named = declared.map(declaredPathOf);
  const rendered = files.flatMap(({ path }) => (/\.(pdf|docx)$/i.test(path) ? stemOf(path) : []));
  function rankOf({ path: file, change }: Deliverable): number {
    if (named.includes(file)) return 0;
    if (file.endsWith(".md") && rendered.includes(stemOf(file))) return -1;
    const kind = hasCode && PROGRAM_PART.test(file) ? -1 : DOCUMENTS.findIndex((pattern) => pattern.test(file));
    if (kind >= 0) return kind + 1;
    return changed.length <= FEW && change === "made" ? DOCUMENTS.length + 1 : -1;
  }
  const depthOf = (file: Deliverable) => file.path.split("/").length;
  return files
    .filter((file) => rankOf(file) >= 0)
    .sort((a, b) => rankOf(a) - rankOf(b) || depthOf(a) - depthOf(b))
    .map((file) => file.path);
}
