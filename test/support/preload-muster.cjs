// The script of a start-up snapshot in which Muster's modules are loaded, and nothing of it has run. `bin/muster.js`
// then finds them in Node's module cache. This holds only while no module reads its environment as it loads.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");

// Node refuses to start from a snapshot in which its own `require` has loaded a file.
const filename = path.resolve("bin/code-cache.js");
const loader = { exports: {}, loaded: true };
const evaluate = vm.compileFunction(fs.readFileSync(filename, "utf8"), ["module", "require", "__dirname"], {
  filename,
});
evaluate(loader, require, path.dirname(filename));
Module._cache[filename] = loader;

loader.exports.load("./main.cjs");
