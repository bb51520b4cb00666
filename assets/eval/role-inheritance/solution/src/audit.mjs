import { can } from "./access.mjs";

export const whoCan = (policy, action) => [...policy.keys()].filter((name) => can(policy, [name], action));
