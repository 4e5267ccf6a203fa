// The floor for verifying: a process that reads, parses and hashes each line of the files that it is given.
import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';

for (const file of process.argv.slice(2)) {
  let rest = '';
  for await (const chunk of createReadStream(file, 'utf8')) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop();
    for (const line of lines) {
      JSON.parse(line);
      hash('sha256', line);
    }
  }
}
