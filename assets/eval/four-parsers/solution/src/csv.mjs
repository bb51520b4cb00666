export function parseCsv(source) {
  const text = source.replace(/^\uFEFF/, "");
  const field = /(?:"((?:[^"]|"")*)"|([^",\n]*?))(,|\r?\n|$)/y;
  const rows = [];
  let end;
  while (field.lastIndex < text.length || end === ",") {
    const match = field.exec(text);
    if (!match) throw new SyntaxError("Misplaced quote");
    if (end !== ",") rows.push([]);
    rows.at(-1).push(match[2] ?? match[1].replaceAll('""', '"'));
    end = match[3];
  }
  return rows;
}
