import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bucket } from '../archive/bucket.js';
import { readHistory } from '../archive/history.js';
import { archivedTenants } from '../archive/signers.js';
import { firstDifference } from '../archive/verify.js';
import { failingAs, installLedger, type NewLedger, type SizeAndRoot } from '../ledger/install.js';
import type { Ledgers } from '../ledger/ledgers.js';
import type { Body, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { Positions } from '../proof/verifier/positions.js';
import type { Problem } from '../proof/verifier/report.js';
import { KEYS, LEDGERS, readManifest, type SavedLedger } from './manifest.js';
import { SavedRows } from './saved-rows.js';
import { type KeyFiles, putKeyFiles, unsealKeys } from './sealed-keys.js';
import { suspendWorkUnderWay } from './work-under-way.js';

export interface Sources {
  /** The folder of a backup. */
  readonly backup?: string;
  readonly passphrase?: string;
  readonly archive?: Bucket;
  /** The default is every one that either source holds. */
  readonly tenant?: string;
}

/** What there is of one tenant's ledger. */
export interface Restorable {
  readonly tenant: string;
  readonly saved?: SavedLedger & { readonly folder: string; readonly time: string; readonly format: number };
  readonly keyFiles?: KeyFiles;
  readonly archive?: Bucket;
}

export interface Restored extends SizeAndRoot {
  readonly tenant: string;
  readonly fromBackup: number;
  /** The entries past the backup's end, which came without payloads. */
  readonly fromArchive: number;
  /** The entries whose content is gone for good, by this restore or an earlier one. */
  readonly lost: number;
  /** The entries whose content the backup holds, and a later erasure kept out. */
  readonly erasedAgain: number;
  /** Whether the contract in force is among those that are lost. */
  readonly isContractLost: boolean;
  /** When the last entry that came back was written, in RFC 3339. */
  readonly until: string;
  /** The runs that were suspended, since they may have gone on after that. */
  readonly suspended: readonly Id[];
  /** What is wrong with the archive. */
  readonly problems: readonly Problem[];
}

/** Finds what can be restored. It writes nothing, so a wrong path, passphrase or URL leaves no trace. */
export async function findRestorable({ backup, passphrase, archive, tenant: only }: Sources): Promise<Restorable[]> {
  const manifest = backup === undefined ? undefined : readManifest(backup);
  const sealed = backup !== undefined && manifest?.keys === 'sealed' ? join(backup, KEYS) : undefined;
  const keys =
    sealed && passphrase && existsSync(sealed) ? unsealKeys(readFileSync(sealed, 'utf8'), passphrase) : undefined;
  await archive?.requireLock();
  const archived = archive ? await archivedTenants(archive) : [];
  const all = new Set([...(manifest?.ledgers ?? []).map(({ tenant }) => tenant), ...archived]);
  const tenants = [...all].filter((tenant) => only === undefined || tenant === only);
  if (tenants.length === 0) {
    const advice =
      all.size > 0
        ? `There is none for the tenant "${only}", only for ${[...all].join(', ')}.`
        : "Check the archive's URL.";
    throw new CustodyError('not-found', `No ledger was found to restore. ${advice}`);
  }
  return tenants.map((tenant) => {
    if (archive && !archived.includes(tenant)) {
      const message = `The archive ${archive.name} has no ledger for the tenant "${tenant}". Check its URL, or restore that tenant without it.`;
      throw new CustodyError('not-found', message);
    }
    const ledger = manifest?.ledgers.find((each) => each.tenant === tenant);
    const saved = ledger && {
      ...ledger,
      folder: join(backup as string, LEDGERS, tenant),
      time: manifest?.time as string,
      format: manifest?.format as number,
    };
    return { tenant, saved, keyFiles: keys?.get(tenant), archive };
  });
}

export async function requireTenantsAbsent(ledgers: Ledgers, remains: readonly Restorable[]): Promise<void> {
  const names = await ledgers.tenantNames();
  const taken = remains.find(({ tenant }) => names.includes(tenant));
  if (!taken) return;
  throw new CustodyError(
    'conflict',
    `The store already has a ledger for the tenant "${taken.tenant}", and none is ever replaced. ` +
      'Restore into another --data or --database, or pick one that it lacks with --tenant.',
  );
}

/**
 * Entries come from the backup and then from the archive. Payloads come last, once every erasure is known, so that what
 * was erased since the backup never reaches the store.
 */
export function restoreLedger(ledgers: Ledgers, remains: Restorable): Promise<Restored> {
  return failingAs(`The tenant "${remains.tenant}" was not restored.`, restore(ledgers, remains));
}

async function restore(ledgers: Ledgers, remains: Restorable): Promise<Restored> {
  const { tenant, saved, keyFiles = {}, archive } = remains;
  const rows = saved && (await SavedRows.in(saved));
  const fromBackup = saved?.size ?? 0;
  const intake = new RestoredEntries(fromBackup);
  let problems: readonly Problem[] = [];
  putKeyFiles(ledgers.data, keyFiles);
  const fill = async (target: NewLedger): Promise<Body<'loss'> | undefined> => {
    for await (const entries of rows?.entries() ?? []) await intake.addEntries(target, entries);
    for await (const checkpoints of rows?.checkpoints(fromBackup) ?? []) await target.add({ checkpoints });
    await target.add({ cosignatures: saved?.cosignatures });
    if (archive) problems = await addArchived(target, archive, tenant, intake);
    for await (const payloads of rows?.payloads() ?? []) {
      await target.add({ payloads: payloads.filter(({ seq }) => intake.keeps(seq)) });
    }
    for await (const sealed of rows?.sealed() ?? []) {
      await target.add({ sealed: sealed.filter(({ seq }) => intake.keeps(seq)) });
    }
    return intake.loss;
  };
  let suspended: readonly Id[] = [];
  const installed = await installLedger(ledgers, tenant, fill, {
    async beforeUse(ledger) {
      suspended = await suspendWorkUnderWay(ledger);
    },
  });
  const { isContractLost } = intake;
  const [fromArchive, until] = [intake.size - fromBackup, new Date(intake.time).toISOString()];
  return {
    tenant,
    ...installed,
    fromBackup,
    fromArchive,
    erasedAgain: intake.keptOut.size,
    isContractLost,
    until,
    suspended,
    problems,
  };
}

async function addArchived(
  target: NewLedger,
  archive: Bucket,
  tenant: string,
  intake: RestoredEntries,
): Promise<readonly Problem[]> {
  const { problems } = await readHistory(archive, tenant, async (segment, from) => {
    const { start, end, entries, checkpoint, note } = segment;
    const differs = await firstDifference(target, segment, from);
    if (differs !== undefined) {
      const message = `Entry ${differs} of the backup is not the one in the archive. Use an earlier backup, or the archive alone.`;
      throw new CustodyError('tampered', message);
    }
    if (end <= intake.size) return;
    await intake.addEntries(target, entries.slice(intake.size - start));
    if (checkpoint.size === end) await target.add({ checkpoints: [{ size: end, note }] });
  });
  return problems;
}

/** Takes a ledger's entries in order, and notes whose payloads are erased and whose cannot be had. */
class RestoredEntries {
  size = 0;
  time = 0;
  isContractLost = false;
  readonly keptOut = new Positions();
  readonly #saved: number;
  readonly #erased = new Positions();
  readonly #lacking = new Positions();

  constructor(saved: number) {
    this.#saved = saved;
  }

  get loss(): Body<'loss'> | undefined {
    return this.#lacking.size > 0 ? { first: this.#saved, last: this.size - 1 } : undefined;
  }

  addEntries(target: NewLedger, lines: readonly string[]): Promise<void> {
    const entries = lines.map((bytes) => {
      const [entry, seq]: [Entry, number] = [JSON.parse(bytes), this.size++];
      this.time = entry.time;
      if (entry.kind === 'contract') this.isContractLost = seq >= this.#saved;
      if (entry.payloads && seq >= this.#saved) this.#lacking.add(seq);
      for (const erased of entry.kind === 'erasure' ? entry.body.entries.filter((each) => each < seq) : []) {
        this.#erased.add(erased);
        this.#lacking.delete(erased);
      }
      return { seq, id: entry.id, bytes };
    });
    return target.add({ entries });
  }

  keeps(seq: number): boolean {
    if (this.#erased.has(seq)) this.keptOut.add(seq);
    return !this.#erased.has(seq);
  }
}
