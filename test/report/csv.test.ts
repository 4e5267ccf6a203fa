import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { csv } from '../../src/investigate/report/csv.js';
import { custody } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

async function written(...values: unknown[]) {
  let text = '';
  const items = (async function* () {
    yield* values;
  })();
  for await (const lines of csv({ value: (item) => item }, items)) text += lines;
  return text;
}

describe('CSV', () => {
  it.each(['=1+1', '+1', '-1+2', '@SUM(A1)', '  =1', '\t=1', '\r=1', 'a;=1+1', 'a;"=1"', 'a\n=1', '＝1+1'])(
    'starts no formula with %j, at a comma or at a semicolon',
    async (text) => {
      const file = await written(text);
      const [, [cell]] = parse(file, { bom: true });
      const bySemicolon = file.split(/[;\r\n\t]/).map((part) => part.replaceAll('"', ''));
      expect([cell, ...bySemicolon].filter((each) => /^\s*[=+@＝-]/.test(each))).toEqual([]);
    },
  );

  it('keeps ordinary text and negative numbers as they are', async () => {
    const cells = ['Zoë, "the" clerk', -12.5, { a: [1] }, undefined];
    expect(parse(await written(...cells), { bom: true }).flat()).toEqual(['value', cells[0], '-12.5', '{"a":[1]}', '']);
  });

  it('has its headings when nothing matches', async () => {
    expect(await written()).toBe('\ufeff"value"\r\n');
  });

  it('lists runs, actions and findings alike from the command line and the server', async () => {
    const location = await freshSqlite();
    const gate = await governed(location);
    await gate.run(async (run) => {
      await run.tool('read', counting())({ page: 1 });
      await run.state.write('total', 1, { basedOn: 0 });
      await run.state.write('total', 2, { basedOn: 0 }).catch(() => {});
    });
    const server = await serveHere(location);
    const token = await server.token('viewer');
    const rows = {};
    for (const list of ['runs', 'actions', 'findings']) {
      rows[list] = parse((await custody(location, list, '--csv')).stdout, { bom: true, columns: true });
      expect(parse((await server.request(token, `/v1/${list}.csv`)).body, { columns: true })).toEqual(rows[list]);
    }
    expect(rows).toMatchObject({
      runs: [{ person: 'alice', content: 'go' }],
      actions: [{ tool: 'read', arguments: '{"page":1}', outcome: 'ok' }],
      findings: expect.arrayContaining([expect.objectContaining({ kind: 'stale-write' })]),
    });
    expect((await server.request(token, '/v1/actions.csv?run=no-such-run')).status).toBe(404);
  });
});
