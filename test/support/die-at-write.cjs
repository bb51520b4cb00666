// For `node --require`: the process kills itself just before its Nth change of a file in a directory.
const fs = require("node:fs");

let left = Number(process.env.DIE_AT_WRITE);
for (const name of ["renameSync", "rmSync", "rmdirSync", "mkdirSync", "chmodSync", "fsyncSync"]) {
  const original = fs[name];
  fs[name] = (file, ...rest) => {
    const isThere = name === "fsyncSync" || String(file).startsWith(`${process.env.DIE_IN}/`);
    if (isThere && --left === 0) process.kill(process.pid, "SIGKILL");
    return original(file, ...rest);
  };
}
