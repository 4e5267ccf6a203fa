// Loaded into the server with `--import`. It tells its parent what is still held after a full collection.
process.on('message', () => {
  globalThis.gc();
  globalThis.gc(); // The first only frees the objects that hold buffers.
  const { heapUsed, external, rss } = process.memoryUsage();
  process.send({ liveBytes: heapUsed + external, residentBytes: rss });
});
process.channel.unref();
