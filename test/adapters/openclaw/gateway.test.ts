import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { json, lines } from '../../support/cli.js';
import { playIsolated, withPeerIsolated } from '../../support/isolated.js';
import { scratch } from '../../support/scratch.js';

const withOpenClaw = withPeerIsolated('openclaw', 'OpenClaw');

const subject = ({ tool, arguments: args }) => `${tool} ${args.path ?? args.task ?? args.message}`;

withOpenClaw('the plugin in a real OpenClaw gateway', () => {
  it('denies, waits for approval, obeys a revocation, blocks without its server, and is not repeated by an import', {
    timeout: 1_800_000,
  }, async () => {
    const cwd = scratch();
    const seen = await playIsolated('openclaw', cwd);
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
