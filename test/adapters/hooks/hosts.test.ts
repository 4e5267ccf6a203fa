import { expect, it } from 'vitest';
import { json } from '../../support/cli.js';
import { playIsolated, withPeerIsolated } from '../../support/isolated.js';
import { scratch } from '../../support/scratch.js';

const withHosts = withPeerIsolated('coding-agents', 'Claude Code and Codex');
const PATIENT = { timeout: 600_000 };

/** Plays the host's scenario. A call's row is its agent and outcome, and its chain is the request and then each agent. */
async function play(host) {
  const place = { cwd: scratch() };
  const played = await playIsolated('coding-agents', place.cwd, host);
  const rows = async (basis) =>
    Object.fromEntries(
      (await json(place, 'actions'))
        .filter((action) => action.basis === basis)
        .map(({ sourceId, arguments: args, agent, outcome }) => [
          // Codex makes up the id of each call of a script.
          sourceId.startsWith('exec-') ? args.cmd : sourceId,
          `${agent} ${outcome}`,
        ]),
    );
  const chain = async (text) => {
    const { id } = (await json(place, 'actions')).find(
      ({ basis, arguments: args }) => basis === 'enforced' && (args.command ?? args.cmd) === text,
    );
    const [trigger, ...steps] = (await json(place, 'why', id))[0].chain;
    return [`${trigger.person}: ${trigger.content}`, ...steps.slice(0, -1).map(({ agent, task }) => [agent, task])];
  };
  return { ...played, place, rows, chain };
}

/** An import of the host's folder leaves the gate's runs and actions as they were, and adds only the unhooked calls. */
async function expectJoined({ place, folder, rows }, unhooked) {
  const [runs, gated] = [(await json(place, 'runs')).map(({ id }) => id), await rows('enforced')];
  expect(await json(place, 'import', folder)).toMatchObject([{ conflicts: 0, leftOut: 0 }]);
  expect((await json(place, 'runs')).map(({ id }) => id)).toEqual(runs);
  expect(await rows('enforced')).toEqual(gated);
  expect(await rows('imported')).toEqual(unhooked);
  expect(await json(place, 'import', folder)).toMatchObject([{ conflicts: 0, added: 0 }]);
  expect(await json(place, 'findings')).toEqual([]);
}

withHosts('the hooks of', () => {
  it('the real Claude Code stop it and its sub-agents, also while the server is down', PATIENT, async () => {
    const played = await play('claude-code');
    const made = ['after-report', 'allowed', 'background', 'child-allowed', 'deep', 'in-folder', 'written'];
    expect(played).toMatchObject({ made, told: { denial: true, outage: true }, askedWhileDown: false });
    expect(await played.rows('enforced')).toEqual({
      allowed: 'claude-code ok',
      forbidden: 'claude-code denied',
      failing: 'claude-code error',
      'own-command': 'claude-code denied',
      'host-refuses': 'claude-code error',
      write: 'claude-code ok',
      edit: 'claude-code ok',
      'own-file': 'claude-code denied',
      'in-folder': 'claude-code ok',
      spawn: 'claude-code ok',
      'child-allowed': 'general-purpose ok',
      'child-forbidden': 'general-purpose denied',
      'spawn-deep': 'general-purpose ok',
      deep: 'Explore ok',
      'spawn-later': 'claude-code ok',
      background: 'Explore ok',
      'after-report': 'claude-code ok',
      'spawn-last': 'claude-code pending',
    });
    expect(await played.chain('touch deep')).toEqual([
      'alice: FIRST',
      ['general-purpose', 'CHILD'],
      ['Explore', 'DEEP'],
    ]);
    expect(await played.chain('touch after-report')).toEqual(['alice: FIRST']);
    await expectJoined(played, { 'child-while-down': 'general-purpose denied', 'while-down': 'claude-code denied' });
  });

  it('the real Codex stop it and its sub-agents, also while the server is down', PATIENT, async () => {
    const played = await play('codex');
    const made = ['allowed', 'child-again', 'child-allowed', 'scripted'];
    expect(played).toMatchObject({ made, told: { denial: true, outage: true }, askedWhileDown: false });
    expect(await played.rows('enforced')).toEqual({
      allowed: 'codex ok',
      forbidden: 'codex denied',
      failing: 'codex error',
      'own-command': 'codex denied',
      'host-refuses': 'codex error',
      slow: 'codex error',
      patch: 'codex denied',
      'touch scripted': 'codex ok',
      spawn: 'codex ok',
      wait: 'codex ok',
      'touch child-allowed': 'default ok',
      'touch child-forbidden': 'default denied',
      'follow-up': 'codex ok',
      'wait-again': 'codex ok',
      'touch child-again': 'default ok',
    });
    expect(await played.chain('touch child-allowed')).toEqual(['alice: SCRIPTS', ['default', 'CHILD']]);
    expect(await played.chain('touch child-again')).toEqual(['alice: LATER', ['default', undefined]]);
    await expectJoined(played, {
      poll: 'codex error',
      script: 'codex ok',
      'script-1': 'default ok',
      'script-2': 'default error',
      'script-3': 'default ok',
      'while-down': 'codex denied',
    });
  });
});
