#!/usr/bin/env node
const args = process.argv.slice(2);
if (args[0] === 'hook') await (await import('./hooking.js')).hookIfQuick(args.slice(1));

// The reader has seen enough, as `head` does.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

if (args[0] === 'why') await (await import('./asking-why.js')).runWhy(args);
else await (await import('./program.js')).runProgram(args);
