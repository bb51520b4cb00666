// Builds the release that test/e2e/upgrade.test.js upgrades from, once for each machine. The release gets the packages
// of its own lockfile, since today's differ. Installing them needs the npm registry, so the test cannot do it itself.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { OLD_BIN, OLD_COMMIT, OLD_FOLDER } from "../test/support/old-release.js";

const repository = fileURLToPath(new URL("..", import.meta.url));

function build(folder) {
  const archive = path.join(folder, "source.tar");
  execFileSync("git", ["archive", "--output", archive, OLD_COMMIT], { cwd: repository, stdio: ["ignore", 2, 2] });
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, stdio: ["ignore", 2, 2] });
  run("tar", "-xf", archive);
  run(process.execPath, "scripts/build.js");
}

if (!fs.existsSync(OLD_BIN)) {
  console.error(`Building release ${OLD_COMMIT} in ${OLD_FOLDER}, for the upgrade test.`);
  fs.mkdirSync(path.dirname(OLD_FOLDER), { recursive: true });
  // The folder gets its name only when it is whole, so an interrupted build is never taken for a finished one.
  const partial = fs.mkdtempSync(`${OLD_FOLDER}-`);
  try {
    build(partial);
    if (!fs.existsSync(OLD_BIN)) {
      fs.rmSync(OLD_FOLDER, { recursive: true, force: true });
      fs.renameSync(partial, OLD_FOLDER);
    }
  } catch (error) {
    // A shallow clone, or a machine that is offline, can still run every other test.
    console.error(`Release ${OLD_COMMIT} could not be built, so the upgrade test cannot run: ${error.message}`);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
}
