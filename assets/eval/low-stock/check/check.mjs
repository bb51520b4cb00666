import { lines, same } from "./answers.mjs";

same("补货.txt", lines("补货.txt").sort(), ["橡皮", "胶水"]);
