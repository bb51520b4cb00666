const DIGITS = "零壹贰叁肆伍陆柒捌玖";

export function toCapital(fen) {
  const yuan = String(Math.floor(fen / 100));
  let text = "";
  for (let i = 0; i < yuan.length; i++) {
    const place = yuan.length - 1 - i;
    if (yuan[i] !== "0") {
      if (yuan[i - 1] === "0" && place % 4 !== 3) text += "零";
      text += DIGITS[yuan[i]] + ["", "拾", "佰", "仟"][place % 4];
    }
    if (place % 4 === 0 && Number(yuan.slice(Math.max(0, i - 3), i + 1))) text += ["", "万", "亿"][place / 4];
  }
  if (fen % 100 === 0) return `${text || "零"}元整`;
  const [jiao, cents] = [Math.floor(fen / 10) % 10, fen % 10];
  return (text && `${text}元`) + (jiao ? `${DIGITS[jiao]}角` : text && "零") + (cents ? `${DIGITS[cents]}分` : "");
}
