// What an outside agent starts as Muster's MCP server. It joins the agent to the socket on which Muster serves the run.
import net from "node:net";

const socket = net.connect(process.argv[2]).on("close", () => process.exit());
process.stdin.pipe(socket).pipe(process.stdout);
