export function parseDuration(text) {
  const match = /^(?=\d)(?:(\d+)d *)?(?:(\d+)h *)?(?:(\d+)m *)?(?:(\d+)s)?$/.exec(text);
  if (!match) throw new RangeError(`Not a duration: ${text}`);
  return [86400, 3600, 60, 1].reduce((sum, unit, i) => sum + unit * (match[i + 1] ?? 0), 0);
}

export function formatDuration(seconds) {
  const counts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return counts.flatMap((count, i) => (count ? count + "dhms"[i] : [])).join(" ") || "0s";
}
