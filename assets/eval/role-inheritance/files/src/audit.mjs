export function whoCan(policy, action) {
  return [...policy].filter(([, role]) => role.allow.includes(action)).map(([name]) => name);
}
