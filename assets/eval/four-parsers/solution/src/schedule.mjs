const LOW = [0, 0, 1, 1, 0];
const HIGH = [59, 23, 31, 12, 6];

function expand(part, low, high) {
  const match = /^(?:(\d+)|(?:\*|(\d+)-(\d+))(?:\/(\d+))?)$/.exec(part);
  if (!match) throw new SyntaxError(`Invalid field: ${part}`);
  const [from, to, step] = [match[1] ?? match[2] ?? low, match[1] ?? match[3] ?? high, match[4] ?? 1].map(Number);
  if (from < low || to > high || from > to || step === 0) throw new SyntaxError(`Out of range: ${part}`);
  return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => from + i * step);
}

export function nextRun(schedule, after) {
  const fields = schedule.split(/ +/);
  if (fields.length !== 5) throw new SyntaxError("Expected five fields");
  const [minutes, hours, days, months, weekdays] = fields.map(
    (field, i) => new Set(field.split(",").flatMap((part) => expand(part, LOW[i], HIGH[i]))),
  );
  const time = new Date(Date.parse(after) + 60_000);
  for (;;) {
    const [day, weekday] = [days.has(time.getUTCDate()), weekdays.has(time.getUTCDay())];
    const date = fields[2] !== "*" && fields[4] !== "*" ? day || weekday : day && weekday;
    if (!date || !months.has(time.getUTCMonth() + 1)) time.setUTCHours(24, 0);
    else if (hours.has(time.getUTCHours()) && minutes.has(time.getUTCMinutes())) break;
    else time.setUTCMinutes(time.getUTCMinutes() + 1);
  }
  return `${time.toISOString().slice(0, 16)}Z`;
}
