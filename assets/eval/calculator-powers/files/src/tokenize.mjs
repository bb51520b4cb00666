export function tokenize(text) {
  return (text.match(/\d+(\.\d+)?|\S/g) ?? []).map((token) => (/^\d/.test(token) ? Number(token) : token));
}
