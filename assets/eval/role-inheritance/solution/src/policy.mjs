export function loadPolicy(text) {
  const policy = new Map(
    Object.entries(JSON.parse(text)).map(([name, role]) => [name, { allow: [], deny: [], inherits: [], ...role }]),
  );
  function validate(name, path) {
    const role = policy.get(name);
    if (!role) throw new Error(`角色不存在：${name}`);
    if (path.includes(name)) throw new Error(`继承成环：${name}`);
    for (const rule of [...role.allow, ...role.deny]) {
      if (rule.split(":").slice(0, -1).includes("**")) throw new Error(`** 只能在最后：${rule}`);
    }
    for (const parent of role.inherits) validate(parent, [...path, name]);
  }
  for (const name of policy.keys()) validate(name, []);
  return policy;
}
