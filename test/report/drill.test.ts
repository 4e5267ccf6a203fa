import { existsSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { json, lines, start } from '../support/cli.js';

async function drill(seed: number) {
  const { child, seen, ended } = start({}, 'drill', '--seed', String(seed), '--json');
  await vi.waitUntil(() => seen.stdout.endsWith('\n') || child.exitCode !== null, { timeout: 100_000 });
  const [brief] = lines(seen.stdout);
  async function answer(typed: string) {
    child.stdin.end(typed);
    return { status: await ended, ...lines(seen.stdout)[1], stderr: seen.stderr };
  }
  return { ...brief, place: { data: brief.data }, answer };
}

describe('custody drill', () => {
  it('plants a wrong payment that why traces to its source', async () => {
    const { alert, place, url, answer } = await drill(2);
    const paid = (await json(place, 'actions', '--tool', 'pay')).find((call) => alert.includes(call.arguments.account));
    const [{ origins }] = await json(place, 'why', paid.id);
    expect((await fetch(url)).status).toBe(200);
    const result = await answer(`\nno idea\nI think ${origins[0].tool.toUpperCase()}.\n`);
    expect(result).toMatchObject({ status: 0, correct: true, stderr: expect.stringContaining('Try again') });
    expect(existsSync(place.data)).toBe(false);
  });

  it('plants a joint fault in a close, which blame finds', async () => {
    const { place, answer } = await drill(3);
    const agents = [];
    for (const { id } of await json(place, 'runs')) {
      agents.push(...(await json(place, 'blame', id))[0].causes.map(({ agent }) => agent));
    }
    expect(agents).toHaveLength(2);
    expect(await answer(`${agents.join(', ')}\n`)).toMatchObject({ status: 0, correct: true });
  });

  it('does not accept every choice at once', async () => {
    const { choices, answer } = await drill(4);
    expect(await answer(`${choices.join(' ')}\n`)).toMatchObject({ status: 1, correct: false });
  });

  it('says so when it ends without an answer', async () => {
    expect(await (await drill(6)).answer('')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('without an answer'),
    });
  });
});
