export function toFen(text) {
  const yuan = Number.parseFloat(text.replace(",", ""));
  if (Number.isNaN(yuan)) throw new RangeError(`金额无效：${text}`);
  return Math.floor(yuan * 100);
}

export function toYuan(fen) {
  return `${Math.floor(fen / 100)}.${String(Math.abs(fen % 100)).padStart(2, "0")}`;
}
