// Loaded with `--import`, it adds a last line to a process's output: its peak resident memory and its processor time.
process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())));
