import { json, number, same } from "./answers.mjs";

const answer = json("answer.json");
same("version", String(answer.version), "3.3");
same("path", answer.path?.map(String), ["2.5", "3.1", "3.3"]);
same("retrySetting", answer.retrySetting, "retry.limit");
same("maxMessageKb", number(answer.maxMessageKb), 448);
same("port", number(answer.port), 7420);
