const UNITS = { 亿: 1e8, 万: 1e4, 千: 1000, 百: 100, 十: 10 };

function evaluate(text, lastUnit) {
  for (const [name, unit] of Object.entries(UNITS)) {
    const [high, low] = text.split(name);
    if (low !== undefined) return (evaluate(high, 1) || 1) * unit + evaluate(low, unit / 10);
  }
  const digit = "零一二三四五六七八九".indexOf(text.at(-1) ?? "零");
  return text[0] === "零" ? digit : digit * lastUnit;
}

export function parseNumeral(text) {
  if (!/^[零一二两三四五六七八九十百千万亿]+$/.test(text)) throw new RangeError(`不是中文数字：${text}`);
  return evaluate(text.replaceAll("两", "二"), 1);
}
