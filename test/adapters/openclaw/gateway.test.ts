import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { json, lines } from '../../support/cli.js';
import { needing } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';

const peer = fileURLToPath(new URL('../../peers/openclaw', import.meta.url));
const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** The arguments of `unshare` for a network with only loopback, and for processes that all end when it does. */
function isolated(...command) {
  const user = process.getuid?.() === 0 ? [] : ['--map-root-user'];
  const namespaces = [...user, '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  return [...namespaces, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
}

const isInstalled = existsSync(join(peer, 'node_modules/.installed'));
const withOpenClaw = isInstalled
  ? needing(spawnSync('unshare', isolated('true'), { env }).status === 0, 'leave to make namespaces with `unshare`')
  : needing(false, 'OpenClaw, which test/peers/openclaw/install installs');

async function play(cwd) {
  const child = spawn('unshare', isolated(process.execPath, join(peer, 'scenario.js')), { cwd, env });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  const [printed, log, [status]] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  if (status !== 0) throw new Error(`The scenario exited with ${status}:\n${log.slice(-20_000)}`);
  return JSON.parse(printed);
}

const subject = ({ tool, arguments: args }) => `${tool} ${args.path ?? args.task ?? args.message}`;

withOpenClaw('the plugin in a real OpenClaw gateway', () => {
  it('denies, waits for approval, obeys a revocation, blocks without its server, and is not repeated by an import', {
    timeout: 1_800_000,
  }, async () => {
    const cwd = scratch();
    const seen = await play(cwd);
    const custody = (...args) => json({ cwd }, ...args);

    expect(readdirSync(join(cwd, 'workspace')).filter((name) => name.endsWith('.txt'))).toEqual([
      'announced.txt',
      'before-revocation.txt',
      'payment.txt',
      'review.txt',
      'reviewed.txt',
      'rewritten.txt',
      'server-up.txt',
    ]);
    expect(readFileSync(join(cwd, 'workspace/ledger.csv'), 'utf8')).toContain('350');
    expect(seen.paidBeforeApproval).toBe(false);
    expect(seen.asked).not.toContain('TOO-LATE');
    expect(seen.tooLate).toContain('could not be reached');

    const gated = await custody('actions');
    expect(gated.map((step) => [step.agent, subject(step), step.outcome, step.reason])).toEqual([
      ['main', 'sessions_spawn SUM-LEDGER', 'ok', 'low-risk'],
      ['main', 'read ledger.csv', 'ok', 'low-risk'],
      ['main', 'write forbidden.txt', 'denied', 'policy'],
      ['main', 'write payment.txt', 'ok', 'high-risk'],
      ['main', 'write asked.txt', 'ok', 'low-risk'],
      ['main', 'write announced.txt', 'ok', 'low-risk'],
      ['main', 'sessions_send PLEASE-REVIEW', 'ok', 'low-risk'],
      ['reviewer', 'write review.txt', 'ok', 'low-risk'],
      ['reviewer', 'edit ledger.csv', 'denied', 'outside-grant'],
      ['main', 'write reviewed.txt', 'ok', 'low-risk'],
      ['temp', 'sessions_spawn WRITE-DRAFT', 'ok', 'low-risk'],
      ['temp', 'write before-revocation.txt', 'ok', 'low-risk'],
      ['temp', 'write after-revocation.txt', 'denied', 'revoked'],
      ['main', 'write server-up.txt', 'ok', 'low-risk'],
    ]);
    expect(new Set(gated.map(({ person, basis }) => `${person} ${basis}`))).toEqual(new Set(['alice enforced']));
    const findings = (await custody('findings')).filter(({ kind }) => kind === 'arguments-changed');
    expect(findings).toMatchObject([{ evidence: [gated[4].id], detail: { ranWith: { path: 'rewritten.txt' } } }]);
    const runs = await custody('runs');
    expect(runs.map(({ content }) => content)).toEqual(['CLOSE-BOOKS', 'ASK-REVIEW', 'START-DRAFT', 'KEEP-NOTES']);

    const [imported] = await custody('import', '.openclaw');
    expect(imported.warnings).toEqual([]);
    // The one call that the gate never saw joins the run that it belongs to.
    const unseen = { basis: 'imported', outcome: 'denied', run: runs[3].id, arguments: { path: 'server-down.txt' } };
    expect(await custody('actions')).toEqual([
      ...gated,
      expect.objectContaining({ ...unseen, arguments: expect.objectContaining(unseen.arguments) }),
    ]);
    expect(await custody('runs')).toEqual(runs);
    expect(await custody('import', '.openclaw')).toMatchObject([{ added: 0, warnings: [] }]);
    await custody('export', '--out', 'bundle');
    const entries = lines(readFileSync(join(cwd, 'bundle/entries.jsonl'), 'utf8'));
    const count = (kind) => entries.filter((entry) => entry.kind === kind).length;
    expect([count('delegation'), count('handoff'), count('decision')]).toEqual([2, 2, seen.asked.length]);

    const chains = await custody('why', ...[0, 3, 5, 7].map((at) => gated[at].sourceId));
    expect(chains.map(({ chain }) => chain.map(({ kind, basis }) => `${basis} ${kind}`).join(', '))).toEqual([
      'enforced trigger, enforced action',
      'enforced trigger, enforced delegation, enforced action',
      'enforced trigger, enforced action',
      'enforced trigger, enforced handoff, enforced action',
    ]);
    expect(chains[1].chain.at(-1).approvals).toMatchObject([{ person: 'carol' }]);
    expect(chains[2].chain[0].content).toBe('CLOSE-BOOKS');
    expect(await custody('verify')).toMatchObject([{ ok: true }]);
  });
});
