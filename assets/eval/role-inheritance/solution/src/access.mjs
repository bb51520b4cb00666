export function can(policy, roles, action) {
  const parts = action.split(":");
  function matches(rule) {
    const pattern = rule.split(":");
    const fits = pattern.at(-1) === "**" ? parts.length >= pattern.length : parts.length === pattern.length;
    return fits && pattern.every((part, i) => ["*", "**", parts[i]].includes(part));
  }
  const level = roles.flatMap((name) => policy.get(name) ?? []);
  if (level.length === 0 || level.some((role) => role.deny.some(matches))) return false;
  if (level.some((role) => role.allow.some(matches))) return true;
  return can(policy, [...new Set(level.flatMap((role) => role.inherits))], action);
}
