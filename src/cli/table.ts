// Imported lazily: string-width takes a twentieth of a command's start to load.
import truncate from "cli-truncate";
import stringWidth from "string-width";
import { oneLine, paint, type Style } from "./terminal.ts";

export type Cell = string | [text: string, style: Style];

const MAX_COLUMN = 28;

/** Aligns by the width on screen, which for Chinese is not the length. On a terminal no line wraps. */
export function table(rows: Cell[][], stream: NodeJS.WriteStream): string[] {
  const textOf = (cell: Cell = "") => oneLine((typeof cell === "string" ? cell : cell[0]).slice(0, 2000));
  const widths = (rows[0] ?? []).map((_, column) => {
    const widest = rows.reduce((width, row) => Math.max(width, stringWidth(textOf(row[column]))), 0);
    return stream.isTTY ? Math.min(MAX_COLUMN, widest) : widest;
  });
  return rows.map((row) => {
    const cells = row.flatMap((cell, column) => {
      const [width = 0, isLast] = [widths[column], column === row.length - 1];
      const text = isLast || !stream.isTTY ? textOf(cell) : truncate(textOf(cell), width);
      const padding = isLast ? "" : " ".repeat(Math.max(0, width - stringWidth(text)));
      return width === 0 ? [] : [(typeof cell === "string" || !text ? text : paint(stream, cell[1], text)) + padding];
    });
    return fitLine(cells.join("  ").trimEnd(), stream);
  });
}

export const fitLine = (line: string, stream: NodeJS.WriteStream): string =>
  stream.columns ? truncate(line, stream.columns - 1) : line;
