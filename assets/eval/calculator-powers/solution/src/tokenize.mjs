export function tokenize(text) {
  return (text.match(/\d+(\.\d+)?|[a-z]+|\S/g) ?? []).map((token) => (/^\d/.test(token) ? Number(token) : token));
}
