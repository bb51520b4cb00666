const minutes = (time) => Date.parse(`${time.replace(" ", "T")}Z`) / 60_000;
const isNight = (minute) => minute % 1440 >= 22 * 60 || minute % 1440 < 7 * 60;

export function fee(enter, leave, { electric = false, voucher = 0 } = {}) {
  const [from, to] = [minutes(enter), minutes(leave)];
  if (to < from) throw new RangeError("离场早于入场");
  if (to - from <= (isNight(from) ? 15 : 30)) return 0;
  const days = new Map();
  for (let start = electric ? from + 60 : from; start < to; start += 60) {
    const day = Math.floor(start / 1440);
    days.set(day, Math.min(50, (days.get(day) ?? 0) + (isNight(start) ? 2 : 6)));
  }
  return Math.max(0, [...days.values()].reduce((a, b) => a + b, 0) - voucher);
}
