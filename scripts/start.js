// `npm start` runs the demo, and `npm start -- ARGS` runs `muster ARGS` where npm was called.
if (process.argv.length === 2) process.argv.push("demo");
process.chdir(process.env.INIT_CWD ?? ".");
await import("../bin/muster.js");
