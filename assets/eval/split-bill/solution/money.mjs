export function toFen(text) {
  const match = /^(-?)(\d+|\d{1,3}(?:,\d{3})+)(?:\.(\d{1,2}))?$/.exec(text.trim());
  if (!match) throw new RangeError(`金额无效：${text}`);
  const [, sign, whole, cents = ""] = match;
  return Number(sign + whole.replaceAll(",", "") + cents.padEnd(2, "0"));
}

export const toYuan = (fen) => (fen / 100).toFixed(2);
