import { lines, same } from "./answers.mjs";

same("购物清单.txt", lines("购物清单.txt"), ["鸡蛋", "酸奶", "大米", "豆腐"]);
