import type { Command } from 'commander';
import { type Replay, replayStep } from '../../investigate/replay/replay.js';
import { getReplayRecord } from '../../operations/blame.js';
import { ask } from '../access/transport.js';
import { drawDifferences } from '../draw/blame.js';
import { optionsOf } from '../options.js';
import { answer, paint, safe } from '../output.js';
import { exampleCodeFor, loadRunCode, moduleOption } from '../shared/run-code.js';

export function define(program: Command): void {
  const command = program
    .command('replay')
    .description('run a recorded step or decision again, with no effects, and compare')
    .argument('<id>', 'a decision, a reply, a handoff, or the delegation that led to one')
    .addOption(moduleOption());
  command.action(async (id: string) => {
    const options = optionsOf<{ module?: string }>(command);
    const { run, entry } = await ask(options, 'read', getReplayRecord, { id, of: 'step' });
    const replay = await replayStep(
      run,
      entry,
      (await loadRunCode(options.module)) ?? (await exampleCodeFor(run)) ?? {},
    );
    answer(options, replay, drawReplay(replay).join('\n'));
    if (replay.result !== 'same') process.exitCode = 1;
  });
}

function drawReplay({ step, result, differences, message, versions }: Replay): string[] {
  const name = safe(`"${step}"`);
  const headline = {
    same: `${paint('green', 'Same.')} ${name} ended as it did before.`,
    different: `${paint('red', 'Different.')} ${name} did not end as it did before.`,
    irreproducible: `${paint('yellow', 'Not reproducible.')} ${name} cannot be run again.`,
  }[result];
  const notes = [message, versions && `Version ${versions.recorded} ran then, and version ${versions.replayed} now.`];
  const details = [...notes.flatMap((note) => (note ? safe(note) : [])), ...drawDifferences(differences, 'replayed')];
  return [headline, ...details.map((line) => `  ${line}`)];
}
