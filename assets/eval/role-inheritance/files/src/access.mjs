export function can(policy, roles, action) {
  return roles.some((name) => policy.get(name)?.allow.includes(action));
}
