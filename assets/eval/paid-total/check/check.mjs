import { number, read, same } from "./answers.mjs";

same("total.txt", number(read("total.txt")), 65);
