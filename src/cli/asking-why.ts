// The entry for `custody why`. The build bundles it, since loading its modules one by one takes longer than its work.
// It loads none of the user's code, which would meet a second copy of each module.
import { define } from './commands/why.js';
import { runProgram } from './program.js';

export function runWhy(args: readonly string[]): Promise<void> {
  return runProgram(args, define);
}
