import { json, number, same } from "./answers.mjs";

const answer = json("报销.json");
for (const [key, yuan] of Object.entries({ 交通: 1480, 住宿: 1770, 伙食补助: 400, 合计: 3650 }))
  same(key, number(answer[key]), yuan);
same("审批人", String(answer.审批人).trim(), "财务总监");
