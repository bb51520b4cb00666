import { json, same } from "./answers.mjs";

const found = json("待办.json").map((item) => `${item.编号} ${item.负责} ${item.截止}`);
same("待办.json", found.sort(), [
  "T10 运维组 2031-03-31",
  "T11 运维组 2031-04-14",
  "T2 设计组 2031-04-02",
  "T3 运维组 2031-04-07",
  "T4 质量组 2031-04-12",
  "T5 客服组 2031-04-20",
  "T8 后端组 2031-03-25",
]);
