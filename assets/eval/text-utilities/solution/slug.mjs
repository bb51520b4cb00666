export function slugify(text, taken = []) {
  const plain = text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  const base = plain.match(/[a-z0-9]+/g)?.join("-") ?? "untitled";
  let slug = base;
  for (let n = 2; taken.includes(slug); n++) slug = `${base}-${n}`;
  return slug;
}
