import { cases, load, pass, same } from "./code.mjs";

const { loadPolicy } = await load("src/policy.mjs");
const { can } = await load("src/access.mjs");
const { whoCan } = await load("src/audit.mjs");
const policy = loadPolicy(
  JSON.stringify({
    lead: { inherits: ["editor", "base"] },
    base: { allow: ["doc:*", "a.b:read"], deny: ["pay:**"] },
    editor: { inherits: ["base"], allow: ["pay:view"], deny: ["doc:delete"] },
    intern: { inherits: ["editor"] },
    root: { allow: ["**"], deny: ["log:*:erase"] },
    empty: {},
  }),
);
const allowed = (roles, action) => can(policy, roles.split(" "), action);
cases(allowed, [
  ["intern", "doc:read", true],
  ["intern", "doc:delete", false],
  ["intern", "pay:view", true],
  ["lead", "pay:view", false],
  ["editor base", "pay:view", false],
  ["intern base", "doc:delete", true],
  ["editor root", "pay:send", true],
  ["root editor", "doc:delete", false],
  ["base", "doc", false],
  ["base", "doc:a:b", false],
  ["base", "axb:read", false],
  ["base", "a.b:read", true],
  ["base root", "pay", true],
  ["base root", "pay:a:b", false],
  ["root", "log:x:erase", false],
  ["root", "log:x:y:erase", true],
  ["constructor ghost base", "doc:read", true],
  ["empty", "doc:read", false],
]);
same("whoCan pay:view", whoCan(policy, "pay:view"), ["editor", "intern", "root"]);
same("whoCan doc:read", whoCan(policy, "doc:read"), ["lead", "base", "editor", "intern", "root"]);
const invalid = [
  { a: { inherits: ["a"] } },
  { ok: {}, a: { inherits: ["ok", "b"] }, b: { inherits: ["c"] }, c: { inherits: ["a"] } },
  { a: { inherits: ["toString"] } },
  { a: { deny: ["x:**:y"] } },
  { a: { allow: ["**:y"] } },
];
cases(
  loadPolicy,
  invalid.map((roles) => [JSON.stringify(roles), Error]),
);
pass();
