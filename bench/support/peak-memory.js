// Loaded with `--import`, it adds a last line to a process's output: its peak resident memory and its processor time.
import { readFileSync } from 'node:fs';

process.on('exit', () => {
  const usage = process.resourceUsage();
  // Linux starts a child's `maxRSS` at its parent's size, and counts `VmHWM` for the child alone.
  if (process.platform === 'linux')
    usage.maxRSS = Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
  console.log(JSON.stringify(usage));
});
