import { read, same } from "./answers.mjs";

same("答案.txt", read("答案.txt").replace(/\s|[。.]$/g, ""), "17:30");
