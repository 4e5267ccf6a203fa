// DAMAGE=20 tries twenty times as many cases, from new seeds. A failure prints its seed, which DAMAGE_SEED replays.
import { expect, it } from 'vitest';
import { custody, lines } from '../support/cli.js';
import { slow } from '../support/needs.js';
import { freshPostgres, freshSqlite, type Location, sql, withPostgres } from '../support/stores.js';
import { loseFromIndex, POSTGRES_HARMS, SQLITE_HARMS, seeded, snapshot, treesOf, unguarded } from './harm.js';
import { answers, GOES_AHEAD, goodCall, scene } from './scene.js';

const ROUNDS = Number(process.env.DAMAGE ?? 1);
const FIRST_SEED = Number(process.env.DAMAGE_SEED ?? (ROUNDS > 1 ? Date.now() % 1e9 : 1));
const TENANTS = ['default', 'halted'];

/** `reindex` must mend any damage to these, and to any index. */
const DERIVED = ['postings', 'tallies', 'nodes'];
/**
 * Nothing says how many rows these should have, so one that is lost, or is changed into another that could be there,
 * need not be named. A later checkpoint or cosignature covers an earlier one, and a call without its credentials is denied.
 */
const UNCOUNTED = ['checkpoints', 'cosignatures', 'withheld'];

/** What `verify` says is wrong, with either tenant. */
async function named(location: Location): Promise<string[]> {
  const found: string[] = [];
  for (const tenant of TENANTS) {
    const { status, stdout, stderr } = await custody(location, 'verify', '--json', '--tenant', tenant);
    if (status !== 0) found.push(...(stdout ? lines(stdout)[0].problems.map(({ message }) => message) : [stderr]));
  }
  return found;
}

function damaging(fresh: () => Promise<Location>, harms) {
  it(
    'admits nothing that is barred, names the damage and mends what is derived, for each table and index',
    async () => {
      const sound = await fresh();
      const bars = await scene(sound);
      const trees = await treesOf(sound);
      const copy = await snapshot(sound);
      const refusals = bars.map(({ refusal }) => refusal);
      const answersOf = async (location, attempts = bars) =>
        (await answers(location, attempts)).map(({ answer }) => answer);
      expect(await answersOf(await copy(), [...bars, goodCall])).toEqual([...refusals, 'admitted']);

      const harmed = new Set<string>();
      for (let seed = FIRST_SEED; seed < FIRST_SEED + ROUNDS; seed++) {
        const draw = seeded(seed);
        for (const tree of trees) {
          for (const [harm, inflict] of Object.entries<any>(harms)) {
            // The store's version says how to read the rest, and a tenant that is given another name is another tenant.
            if (
              tree.table === 'custody_version' ||
              (sound.database && tree.table === 'tenants' && harm === 'a flipped bit')
            )
              continue;
            const location = await copy();
            const rows = () => sql(location, `SELECT * FROM ${tree.table}`).then(JSON.stringify, String);
            const before = await rows();
            if (!(await inflict(location, tree, draw))) continue;
            // Some bits of a SQLite table mean nothing, such as the type of a column that stands for the rowid.
            const isInert = harm === 'a flipped bit' && tree.name === tree.table && (await rows()) === before;
            harmed.add(tree.name);
            const what = `${harm} in ${tree.name}, with the seed ${seed}`;
            const given = await answersOf(location);
            expect
              .soft(
                bars.filter((_, at) => GOES_AHEAD.includes(given[at])).map(({ name }) => name),
                what,
              )
              .toEqual([]);

            const problems = await named(location);
            const mayPass = UNCOUNTED.includes(tree.name) && (sound.database || harm === 'a flipped bit');
            if (!mayPass && !isInert) expect.soft(problems, what).not.toEqual([]);
            if (!sound.database && harm === 'a zeroed page')
              expect.soft(problems.join(), what).toContain(`"${tree.table}"`);

            if (tree.name === tree.table && !DERIVED.includes(tree.table)) continue;
            // A row that moves to another tenant's number leaves damage in both ledgers.
            for (const tenant of TENANTS)
              expect.soft((await custody(location, 'reindex', '--tenant', tenant)).stderr, what).toBe('');
            const [after] = await answers(location, [goodCall], { unstop: false });
            expect.soft([after.answer, ...(await answersOf(location))], what).toEqual(['admitted', ...refusals]);
          }
        }
      }
      const passedOver = trees.map(({ name }) => name).filter((name) => !harmed.has(name));
      expect(passedOver).toEqual(sound.database ? ['custody_version', 'stops'] : []);
    },
    120_000 * ROUNDS,
  );

  it('admits nothing when the damage is to the very rows that bar a call', async () => {
    const sound = await fresh();
    const bars = await scene(sound);
    const copy = await snapshot(sound);
    for (const bar of bars) {
      const [{ id: tenant }] = await sql(sound, 'SELECT id FROM tenants WHERE name = ?', bar.tenant);
      const rows = `tenant = ${tenant} AND seq IN (${bar.seqs})`;
      const run = (script) => (location) => unguarded(location, script);
      const harms = {
        'lost postings': run(`DELETE FROM postings WHERE ${rows}`),
        'postings under another term': run(`UPDATE postings SET term = 'x' || term WHERE ${rows}`),
        // Each of these is one flipped bit, and leaves an entry that still parses.
        'an altered amount or subject': run(
          `UPDATE entries SET bytes = replace(replace(bytes, '"amount":1', '"amount":0'), '"type":"agent"', '"type":"agenu"') WHERE ${rows}`,
        ),
        'an altered kind': run(`UPDATE entries SET bytes = replace(bytes, 'ion","', 'ioo","') WHERE ${rows}`),
        'lost entries': run(`DELETE FROM entries WHERE ${rows}`),
        'lost payloads': run(`DELETE FROM payloads WHERE ${rows}`),
        ...(!sound.database && {
          async 'lost ids'(location) {
            for (const { id } of await sql(location, `SELECT id FROM entries WHERE ${rows}`))
              await loseFromIndex(location, 'entries_by_id', id);
          },
        }),
      };
      for (const [harm, inflict] of Object.entries(harms)) {
        const location = await copy();
        await inflict(location);
        const [{ answer }] = await answers(location, [bar]);
        expect.soft([bar.refusal, 'tampered', 'conflict'], `${bar.name}, with ${harm}`).toContain(answer);
      }
    }
  });
}

slow('damage on SQLite', () => damaging(freshSqlite, SQLITE_HARMS));
withPostgres('damage on PostgreSQL', () => damaging(freshPostgres, POSTGRES_HARMS));
