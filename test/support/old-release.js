// Where scripts/build-old-release.js puts the release that the upgrade test starts from.
import os from "node:os";
import path from "node:path";

export const OLD_COMMIT = "0ce5346";
const CACHE = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
export const OLD_FOLDER = path.join(CACHE, `muster-test-release-${OLD_COMMIT}`);
export const OLD_BIN = path.join(OLD_FOLDER, "bin/muster.js");
