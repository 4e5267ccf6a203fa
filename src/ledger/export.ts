import type { Entry } from '../model/entry.js';
import { CustodyError, WHAT_TO_RUN } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { BUNDLE_FORMAT, type Bundle, FILES, type Manifest, payloadLine, proofLine } from '../proof/bundle.js';
import { parseCheckpoint } from '../proof/checkpoint.js';
import { leafHash } from '../proof/merkle.js';
import { encode, utf8 } from '../proof/primitives.js';
import { parseKeptCheckpoint } from '../proof/verifier/anchors.js';
import { verifyBundle } from '../proof/verifier/verify-bundle.js';
import type { EntryRow, Tables } from '../store/tables.js';
import { type BundleFiles, BundleFolder } from './bundle-folder.js';
import { cosignedCheckpoint } from './cosigned.js';
import { internalsOf } from './internals.js';
import type { Ledger } from './ledger.js';
import { entryPages, neighbourhoods, splitBySize } from './pages.js';
import { selectRun } from './run-selection.js';
import { SEALED_PAYLOADS, sealedLine, unsealed } from './sealed-bundle.js';
import { hasErasureFrom } from './verify-store.js';

export interface ExportOptions {
  /** The default is to include them, in clear. A backup has them `sealed`, as the store does. */
  readonly payloads?: boolean | 'sealed';
  /** Only this run. Its steps are asked for after the checkpoint is signed, so that none which it covers is missed. */
  readonly run?: { readonly id: Id; steps(): Promise<readonly Entry[]> };
  /** Checkpoints kept earlier, against which the bundle must verify. */
  readonly checkpoints?: readonly string[];
}

export interface Written {
  readonly size: number;
  readonly entries: number;
  readonly run?: Id;
  readonly payloads: Manifest['payloads'];
}

export interface Exported extends Written {
  readonly out: string;
}

/** How many of the latest stored checkpoints the bundle of one run can be checked against without being asked. */
const RECENT_CHECKPOINTS = 100;

/** Writes a bundle into the folder `out`, and leaves nothing there if that fails. */
export async function exportBundle(
  ledger: Ledger,
  options: ExportOptions & { readonly out: string },
): Promise<Exported> {
  const folder = await BundleFolder.create(options.out);
  try {
    const written = await writeBundle(ledger, folder, options);
    await folder.close();
    return { out: options.out, ...written };
  } catch (error) {
    await folder.discard();
    throw error;
  }
}

/** Writes a bundle and verifies it. The checkpoint goes last, so that not even a crash leaves one that looks whole. */
export async function writeBundle(ledger: Ledger, files: BundleFiles, options: ExportOptions): Promise<Written> {
  const { run, payloads = true } = options;
  const manifest: Manifest = {
    format: BUNDLE_FORMAT,
    payloads: payloads === true ? 'included' : 'withheld',
    run: run?.id,
  };
  const { note, earlier } = await cosignedCheckpoint(ledger);
  const { size } = parseCheckpoint(note);
  await files.append(FILES.manifest, [JSON.stringify(manifest)]);
  for (const { note: checkpoint } of earlier) await files.append(FILES.cosigned, [JSON.stringify({ checkpoint })]);
  const wanted = [...earlier, ...(options.checkpoints ?? []).map(parseKeptCheckpoint)];
  const { tables } = internalsOf(ledger).store;
  const pages = run ? runPages(ledger, files, size, run, wanted) : wholePages(tables, files, size);
  for await (const page of pages) await writePage(tables, files, page, payloads);
  const entries = await confirm(ledger, files, note, options);
  await files.sync();
  await files.append(FILES.checkpoint, [note.slice(0, -1)]);
  await files.sync();
  return { size, entries, run: run?.id, payloads: manifest.payloads };
}

async function* wholePages(tables: Tables, files: BundleFiles, size: number): AsyncGenerator<EntryRow[]> {
  for await (const page of entryPages(tables, 0, size)) {
    const leaves = page.map(({ bytes }) => encode(leafHash(utf8(bytes)), 'base64url'));
    await files.append(FILES.leaves, leaves);
    yield page;
  }
}

async function* runPages(
  ledger: Ledger,
  files: BundleFiles,
  size: number,
  run: NonNullable<ExportOptions['run']>,
  wanted: readonly { readonly size: number }[],
): AsyncGenerator<EntryRow[]> {
  const { tables } = internalsOf(ledger).store;
  const prover = ledger.tree(size);
  const earlier = [...(await tables.checkpointsBelow(size, RECENT_CHECKPOINTS)), ...wanted];
  const sizes = [...new Set(earlier.map((old) => old.size))]
    .filter((old) => old > 0 && old < size)
    .sort((a, b) => a - b);
  for (const old of sizes)
    await files.append(FILES.consistency, [proofLine({ size: old }, await prover.consistency(old))]);

  const positions = await selectRun(ledger, run.id, await run.steps(), size);
  for (const seqs of neighbourhoods(positions)) {
    const proofs: string[] = [];
    for (const seq of seqs) proofs.push(proofLine({ seq }, await prover.inclusion(seq)));
    await files.append(FILES.inclusion, proofs);
    yield await tables.entriesAt(seqs);
  }
}

async function writePage(
  tables: Tables,
  files: BundleFiles,
  page: EntryRow[],
  payloads: boolean | 'sealed',
): Promise<void> {
  const lines = page.map(({ bytes }) => bytes);
  await files.append(FILES.entries, lines);
  if (!payloads) return;
  for (const batch of await splitBySize(tables, page)) {
    const seqs = batch.map(({ seq }) => seq);
    if (payloads === 'sealed') await files.append(SEALED_PAYLOADS, (await tables.sealedAt(seqs)).map(sealedLine));
    else await files.append(FILES.payloads, (await tables.payloadsAt(seqs)).map(payloadLine));
  }
}

/** Reads the files back as their recipient will, and gives the number of entries in them. */
async function confirm(ledger: Ledger, files: BundleFiles, note: string, options: ExportOptions): Promise<number> {
  const { tables } = internalsOf(ledger).store;
  const bundle: Bundle = (name) => files.read(name);
  const written = options.payloads === 'sealed' ? unsealed(bundle, await tables.cipher()) : bundle;
  const { problems, entries } = await verifyBundle(
    (name) => (name === FILES.checkpoint ? [utf8(note)] : written(name)),
    {
      key: ledger.genesis.key,
      checkpoints: options.checkpoints,
    },
  );
  const [problem] = problems;
  if (!problem) return entries;
  if (problem.code === 'payload-missing' && (await hasErasureFrom(tables, parseCheckpoint(note).size))) {
    throw new CustodyError('conflict', 'Content was erased during the export, so nothing was exported. Export again.');
  }
  // The fault may lie with the recipient's checkpoint, so this alone does not stop the ledger.
  const message = `Nothing was exported, because the bundle would not verify. ${problem.message} ${WHAT_TO_RUN}`;
  throw new CustodyError('tampered', message);
}
