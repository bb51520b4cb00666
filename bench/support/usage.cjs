// Loaded into each measured process, which then tells on its fourth stream what it has used.
process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));
