// Loaded into a measured process, which then answers each message with the memory that it holds after a collection.
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage());
});
