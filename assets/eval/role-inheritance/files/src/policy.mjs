/** text 是 JSON，例如 { "编辑": { "allow": ["doc:read", "doc:write"] } } */
export function loadPolicy(text) {
  return new Map(Object.entries(JSON.parse(text)).map(([name, role]) => [name, { allow: role.allow ?? [] }]));
}
