import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Bucket } from '../../archive/bucket.js';
import { type Check, verifyBundleAgainst, verifyStoreAgainst } from '../../archive/verify.js';
import type { Anchors } from '../../proof/verifier/anchors.js';
import type { Verification } from '../../proof/verifier/report.js';
import { verifyBundle } from '../../proof/verifier/verify-bundle.js';
import { type ArchiveOptions, archiveOption, bucketIn, withStore } from '../access/whole-store.js';
import { drawVerification } from '../draw/verification.js';
import { type GlobalOptions, optionsOf, positiveInteger } from '../options.js';
import { answer, complain, withProgress } from '../output.js';
import { checkpointOption, readCheckpoints, readKey } from '../shared/anchor-files.js';
import { withBundleAt } from '../shared/bundle-path.js';
import { readWitnesses, type WitnessOptions, witnessOption } from '../shared/witnesses.js';

export function define(program: Command): void {
  const command = program
    .command('verify')
    .description('check that a bundle, or the store, is unaltered')
    .argument('[bundle]', 'an exported folder or zip; without it, the store is checked')
    .option('--key <key>', "the ledger's verifier key, or a file that holds it")
    .addOption(checkpointOption('a checkpoint that was kept somewhere else'))
    .addOption(archiveOption('the locked archive to compare it with'))
    .addOption(witnessOption('the key of a witness that you trust, or a file with one on each line'))
    .option('--threshold <count>', 'how many of those witnesses must have cosigned (default: all)', positiveInteger);
  command.action(async (bundle: string | undefined) => {
    const options = optionsOf<
      { key?: string; checkpoint?: string[]; threshold?: number } & WitnessOptions & ArchiveOptions
    >(command);
    const archive = await bucketIn(options);
    const anchors = {
      key: options.key === undefined ? undefined : await readKey(options.key),
      checkpoints: await readCheckpoints(options.checkpoint),
      witnesses: (await readWitnesses(options)).map(({ key }) => key),
      threshold: options.threshold,
    };
    if (bundle !== undefined && options.checkpoint?.some((file) => dirname(resolve(file)) === resolve(bundle))) {
      complain('warning', 'A checkpoint that came with the bundle proves nothing. Use one that you kept yourself.');
    }
    const started = Date.now();
    const result = await withProgress(
      () => `Verifying: ${Math.round((Date.now() - started) / 1000)} s`,
      bundle === undefined ? checkStore(options, anchors, archive) : checkBundle(bundle, options, anchors, archive),
    );
    answer(options, result, drawVerification(result).join('\n'));
    if (!result.ok) process.exitCode = 1;
  });
}

function checkBundle(
  path: string,
  { tenant }: GlobalOptions,
  anchors: Anchors,
  archive?: Bucket,
): Promise<Verification> {
  return withBundleAt(path, (bundle) => {
    const check: Check = (more) => verifyBundle(bundle, withMore(anchors, more));
    return archive ? verifyBundleAgainst(archive, tenant, bundle, check) : check([]);
  });
}

/** It opens no `Ledger`, which would refuse the very damage that is to be described. */
function checkStore(options: GlobalOptions, anchors: Anchors, archive?: Bucket): Promise<Verification> {
  const { tenant } = options;
  return withStore(options, { create: false }, async (store) => {
    const check: Check = (more) => store.verify(tenant, withMore(anchors, more));
    return archive ? verifyStoreAgainst(archive, tenant, await store.reader(tenant), check) : check([]);
  });
}

function withMore(anchors: Anchors, checkpoints: readonly string[]): Anchors {
  return { ...anchors, checkpoints: [...(anchors.checkpoints ?? []), ...checkpoints] };
}
