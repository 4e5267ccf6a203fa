import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { settleAction } from '../../../src/operations/approvals.js';
import { custody, lines } from '../../support/cli.js';
import { scratch } from '../../support/scratch.js';

const program = fileURLToPath(new URL('../crashing.js', import.meta.url));

export function crashes(open, module: string) {
  async function toItsEnd(isKilling: boolean) {
    const crew = await open();
    const folder = scratch();
    const [points, world] = ['points', 'world'].map((name) => join(folder, name));
    for (const file of [points, world]) writeFileSync(file, '');
    const effects = () => lines(readFileSync(world, 'utf8'));
    const settings = JSON.stringify({ module, location: crew.location, points, world, isKilling });
    for (let kills = 0; ; ) {
      const known = (await crew.entries('workflow')).map(({ run }) => run);
      const { error, stdout } = await new Promise<any>((resolve) =>
        execFile(process.execPath, [program, settings, ...known], (error, stdout) => resolve({ error, stdout })),
      );
      if (error && error.signal !== 'SIGKILL') throw error;
      if (error) kills++;
      const result = error ? undefined : JSON.parse(stdout);
      // The person looks at the world, and says what they find.
      for (const { id } of result?.waitingFor ?? []) {
        const { tool } = (await crew.ledger.get(id)).body;
        const status = effects().some((effect) => effect.tool === tool) ? 'ok' : 'error';
        await crew.call(settleAction, { action: id, status, as: 'carol' });
      }
      if (result && !result.waitingFor)
        return { crew, result, kills, effects: effects(), points: readFileSync(points, 'utf8').split('\n') };
    }
  }

  it('comes to the same result, with no effect repeated, after kill -9 at every transition', {
    timeout: 1_800_000,
  }, async () => {
    const unbroken = await toItsEnd(false);
    const { crew, result, kills, effects, points } = await toItsEnd(true);
    expect(unbroken.result).toMatchObject({ status: 'succeeded', output: ['upsert done', 'mail done'] });
    expect(result).toEqual({ ...unbroken.result, run: result.run });
    expect(effects.map(({ tool, args }) => [tool, args])).toEqual(
      unbroken.effects
        .map(({ tool, args }) => [tool, args])
        .flatMap((effect) => (effect[0] === 'upsert' ? [effect, effect] : [effect])),
    );
    // Only the idempotent tool ran twice, and with one key.
    expect(new Set(effects.map(({ key }) => key)).size).toBe(3);

    expect(kills).toBeGreaterThan(20);
    const ofSteps = [0, 1, 2].flatMap((step) =>
      ['running', 'replied', 'succeeded'].map((state) => `step ${step} ${state}${step === 1 ? ' again' : ''}`),
    );
    expect(points).toEqual(
      expect.arrayContaining([
        'trigger',
        'workflow',
        'plan',
        'adoption',
        ...ofSteps,
        'step 1 failed',
        'admission post',
        'effect post',
        'outcome mail ok',
        'run-end',
      ]),
    );
    expect((await crew.record(result.run)).steps.map(({ attempts }) => attempts.length)).toEqual([1, 2, 1]);
    expect((await custody(crew.location, 'verify')).status).toBe(0);
  });
}
