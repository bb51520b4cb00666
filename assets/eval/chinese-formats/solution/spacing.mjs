const space = (text) =>
  text
    .replace(/[０-９Ａ-Ｚａ-ｚ]/g, (char) => char.normalize("NFKC"))
    .replace(/(?<=\p{sc=Han})(?=[A-Za-z\d])|(?<=[A-Za-z\d])(?=\p{sc=Han})/gu, " ");

export const addSpaces = (text) =>
  text
    .split(/(`[^`]*`)/)
    .map((part, i) => (i % 2 ? part : space(part)))
    .join("");
