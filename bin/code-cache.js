// Loads dist/ with the bytecode that the build has saved, since compiling is much of a short command's time.
// Node's own compile cache needs Node 22, and leaves out each function that has not run yet.
const fs = require("node:fs");
const { createRequire, enableCompileCache } = require("node:module");
const path = require("node:path");
const v8 = require("node:v8");
const vm = require("node:vm");

const DIST = path.join(__dirname, "../dist/");
const requireInDist = createRequire(DIST);

/** Bytecode fits only the V8 version, V8 flags and processor features that it was made with. The tag covers all three. */
const CACHE = path.join(DIST, "code-cache", String(v8.cachedDataVersionTag()));

/** V8 compiles the source if it rejects `cachedData`. */
function compile(name, cachedData) {
  const filename = path.join(DIST, name);
  const source = `(function (module, require, __filename, __dirname) {${fs.readFileSync(filename, "utf8")}\n})`;
  return new vm.Script(source, { filename, cachedData });
}

const loaded = new Map();

function requireCached(id) {
  if (!id.startsWith("./")) return requireInDist(id);
  if (!loaded.has(id)) {
    loaded.set(id, { exports: {} });
    const script = compile(id, fs.readFileSync(path.join(CACHE, id)));
    script.runInThisContext()(loaded.get(id), requireCached, path.join(DIST, id), DIST);
  }
  return loaded.get(id).exports;
}

/** Returns the exports of a file in dist/, such as `./main.cjs`. */
function load(id) {
  if (fs.existsSync(CACHE)) return requireCached(id);
  enableCompileCache?.();
  return requireInDist(id);
}

module.exports = { CACHE, compile, DIST, load };
