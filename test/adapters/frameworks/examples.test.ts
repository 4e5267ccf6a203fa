import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { HELD, peers, withFrameworks } from './support.js';

const manual = readFileSync(new URL('../../../docs/frameworks.md', import.meta.url), 'utf8');

it.each(['langchain', 'langgraph', 'ai-sdk', 'openai-agents'])(
  'the manual shows the %s example that is run',
  (name) => {
    const [, region] = readFileSync(`${peers}examples/${name}.ts`, 'utf8').split(/ *\/\/ #(?:end)?region.*\n/);

    expect(manual).toContain(region.replaceAll(/^ {2}/gm, ''));
    expect(manual).toContain(HELD);
  },
);

withFrameworks("the adapters' types", () => {
  it("fit the frameworks' own", () => {
    const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '--project', peers], {
      encoding: 'utf8',
    });

    expect([tsc.status, tsc.stdout]).toEqual([0, '']);
  });
});
