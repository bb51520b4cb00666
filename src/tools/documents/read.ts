// Documents are untrusted, so each is parsed in a process of its own, with bounded time and memory. A worker thread
// would not do: its limits leave out WebAssembly's memory, and one large allocation in it can abort the whole process.
import { fork } from "node:child_process";
import { packagePath } from "../../assets.ts";
import { DocumentError, MAX_MEMORY_MB, MAX_SECONDS, requireReadableSize } from "./limits.ts";
import type { ReaderName } from "./readers.ts";

export interface DocumentContent {
  text: string;
  /** PNG or JPEG files. */
  pictures: Uint8Array[];
  /** Of a PDF. */
  pageCount?: number;
}

export interface ReadRequest {
  bytes: Uint8Array;
  kind: ReaderName;
  pages?: string | undefined;
}

export type ReadReply = DocumentContent | { problem: string };

const WASM_PAGES_PER_MB = 16;

/** The reader kills itself when its time is up, and V8 aborts it when its heap is full. */
function limitReached(signal: NodeJS.Signals | null): string {
  const limit = signal === "SIGKILL" ? `${MAX_SECONDS} s` : `${MAX_SECONDS} s or ${MAX_MEMORY_MB} MB of memory`;
  return `Reading the document was stopped at its limit of ${limit}. Ask for less of it with pages, or use a script.`;
}

/** `pages` is a range such as "3-5", or a sheet's name. A failure is thrown, with a message for the model. */
export async function readDocument(
  bytes: Uint8Array,
  kind: ReaderName,
  options: { pages?: string | undefined; signal: AbortSignal },
): Promise<DocumentContent> {
  const { pages, signal } = options;
  signal.throwIfAborted();
  requireReadableSize(bytes.length);
  const child = fork(packagePath("dist/document-reader.js"), {
    execArgv: [`--max-old-space-size=${MAX_MEMORY_MB}`, `--wasm-max-mem-pages=${MAX_MEMORY_MB * WASM_PAGES_PER_MB}`],
    env: {},
    stdio: "ignore",
    serialization: "advanced",
    signal,
    killSignal: "SIGKILL",
  });
  const reply = await new Promise<ReadReply>((resolve, reject) => {
    child.once("message", resolve).once("close", (_, endedBy) => resolve({ problem: limitReached(endedBy) }));
    child.on("error", (error) => reject(signal.aborted ? signal.reason : error));
    child.send({ bytes, kind, pages } satisfies ReadRequest, () => {});
  }).finally(() => child.kill("SIGKILL"));
  if ("problem" in reply) throw new DocumentError(reply.problem);
  return reply;
}
