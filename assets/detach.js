// Starts Node with these arguments and exits, which takes the new process out of its starter's tree.
import { spawn } from "node:child_process";

spawn(process.execPath, process.argv.slice(2), { detached: true, stdio: "inherit" }).unref();
