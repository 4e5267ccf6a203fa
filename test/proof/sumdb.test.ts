import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { Prover } from '../../src/ledger/prover.js';
import { needing } from '../support/needs.js';
import { freshSqlite } from '../support/stores.js';
import { history, open, SIZE } from './fixtures.js';

const GOPATH = '/usr/share/gocode';
const withGo = needing(
  spawnSync('go', ['version']).status === 0 && existsSync(join(GOPATH, 'src/golang.org/x/mod/sumdb')),
  "Go's sumdb packages (apt install golang-go golang-golang-x-mod-dev)",
);

function acceptedByGo(cases) {
  const env = { ...process.env, GOPATH, GO111MODULE: 'off', GOFLAGS: '', GOCACHE: join(tmpdir(), 'custody-go-cache') };
  const program = fileURLToPath(new URL('sumdb.go', import.meta.url));
  return JSON.parse(execFileSync('go', ['run', program], { env, input: JSON.stringify(cases), encoding: 'utf8' }));
}

const spelled = (proof) => proof.map((hash) => Buffer.from(hash).toString('base64'));

withGo("Go's sumdb", () => {
  it("accepts Custody's key, checkpoints and proofs, and refuses damaged ones", async () => {
    const { ledger, key, kept, early } = await history(await freshSqlite());
    const { tables } = ledger.store;
    const prover = new Prover(tables, SIZE);
    const base = { key, checkpoint: kept };
    const proofs = [];
    for (const { seq, bytes } of await tables.entriesBetween(0, SIZE)) {
      proofs.push({ ...base, entry: bytes, seq, proof: spelled(await prover.inclusion(seq)) });
    }
    for (const { size, note } of await tables.checkpointsBelow(SIZE, 10)) {
      proofs.push({ ...base, old: note, proof: spelled(await prover.consistency(size)) });
    }
    const good = [base, { key, checkpoint: early }, ...proofs];
    const damaged = [
      { key: (await open(await freshSqlite())).genesis.key, checkpoint: kept },
      { key, checkpoint: kept.replace(`\n${SIZE}\n`, `\n${SIZE - 1}\n`) },
      { ...proofs[3], entry: `${proofs[3].entry} ` },
      ...proofs.map((each) => ({ ...each, proof: each.proof.toReversed() })),
    ];
    expect(proofs).toHaveLength(SIZE + 2);
    expect(acceptedByGo([...good, ...damaged])).toEqual([...good.map(() => true), ...damaged.map(() => false)]);
  });
});
