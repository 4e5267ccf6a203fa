import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** A reporter that writes the seconds that each test file took, to load and to run, with the slowest first. */
export class FileTimes {
  #path;

  constructor(path) {
    this.#path = path;
  }

  onTestRunEnd(modules) {
    const rows = modules
      .map((module) => {
        const { collectDuration, duration } = module.diagnostic();
        return { file: module.relativeModuleId, seconds: (collectDuration + duration) / 1000 };
      })
      .sort((a, b) => b.seconds - a.seconds);
    mkdirSync(dirname(this.#path), { recursive: true });
    writeFileSync(this.#path, rows.map(({ file, seconds }) => `${seconds.toFixed(1)}\t${file}\n`).join(''));
  }
}
