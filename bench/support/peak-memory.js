// Loaded with `--import`, it adds a last line to a process's output: its peak resident memory in kilobytes.
process.on('exit', () => console.log(process.resourceUsage().maxRSS));
