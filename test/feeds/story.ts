import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { json, lines } from '../support/cli.js';
import { counting, governed, hold } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

export const SECRET = 'GB29-NWBK-6016';

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const python = at('../peers/python/.venv/bin/python');

export const withValidators = needing(existsSync(python), "Python's test packages (sh test/peers/python/install)");

export async function validate(format: 'ocsf' | 'prov', ...files: string[]) {
  const { stdout } = await promisify(execFile)(python, [at('validate.py'), format, ...files], { maxBuffer: 2 ** 28 });
  return JSON.parse(stdout);
}

/** Calls that are allowed, approved, rejected, denied, failed and of unknown outcome, then a finding and some orders. */
export async function story(location) {
  const crew = await governed(location);
  const { custody, run, approve, reject } = crew;
  const ids: any = {};
  const fail = (error) => () => Promise.reject(error);
  await run(async (opened) => {
    ids.run = opened.id;
    await custody.tool('read', counting())({ account: SECRET });
    const approved = await hold(custody.tool('pay', counting()), { account: SECRET, amount: 1 });
    await approve(approved.id);
    await approved.ended;
    const rejected = await hold(custody.tool('pay', counting()), { account: SECRET, amount: 2 });
    await reject(rejected.id, 'dave', `Not to ${SECRET}.`);
    await rejected.ended;
    Object.assign(ids, { approved: approved.id, rejected: rejected.id });
    await custody
      .tool(
        'write',
        fail(new Error(SECRET)),
      )({})
      .catch(() => {});
    await opened.delegate({ agent: 'reader', task: SECRET }, () =>
      custody
        .tool(
          'shred the files',
          counting(),
        )({})
        .catch(() => {}),
    );
  });
  await crew.ledger.transact(async (transaction) => {
    const links = { basis: 'enforced', run: ids.run, actor: { type: 'agent', id: 'clerk' } } as const;
    const body = { tool: 'write', verdict: 'allowed', reason: 'low-risk' } as const;
    const lost = transaction.append({ ...links, kind: 'action', parent: ids.run, body });
    transaction.append({ ...links, kind: 'admission', parent: lost.id, body: { deadline: 1 } });
    transaction.append({ ...links, kind: 'outcome', parent: lost.id, body: { status: 'unknown' } });
    const finding = transaction.append({
      ...{ kind: 'finding', basis: 'observed', run: ids.run, actor: { type: 'system', id: 'custody' } },
      ...{ causes: [ids.approved], payloads: { message: SECRET } },
      body: { type: 'duplicate-effect', agents: ['clerk'], response: 'notify' },
    });
    Object.assign(ids, { lost: lost.id, finding: finding.id });
  });
  await json(location, 'acknowledge', ids.finding);
  await json(location, 'suspend', '--agent', 'helper', '--reason', SECRET);
  await json(location, 'resume', '--agent', 'helper');
  await json(location, 'person', 'disable', 'dave');
  return { ...crew, ids };
}

export async function exported(location, format: 'ocsf' | 'prov', ...flags: string[]) {
  const out = join(scratch(), format);
  const [said] = await json(location, 'export', '--format', format, '--out', out, ...flags);
  const text = readFileSync(out, 'utf8');
  return { out, said, text, read: format === 'ocsf' ? lines(text) : JSON.parse(text) };
}
