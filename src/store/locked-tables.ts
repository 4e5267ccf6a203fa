import type { Cosigned, SignedCheckpoint } from '../proof/checkpoint.js';
import type { TreeNode } from '../proof/merkle.js';
import { DERIVED, type Session } from './driver.js';
import { type SealedRow, sealPayloads } from './sealed-payloads.js';
import {
  checksumOf,
  type EntryName,
  type EntryRow,
  type PayloadRow,
  type Posting,
  positionOf,
  Tables,
  type Tally,
} from './tables.js';

export interface Rows {
  readonly entries?: readonly EntryRow[];
  /** All of an entry's payloads come in one call, next to each other, once entry 0 is stored. */
  readonly payloads?: readonly PayloadRow[];
  /** Payloads that another store of this ledger encrypted. */
  readonly sealed?: readonly SealedRow[];
  readonly postings?: readonly Posting[];
  /** Each is added to what is stored, and names its term and minute only once. */
  readonly tallies?: readonly Tally[];
  readonly nodes?: readonly TreeNode[];
  readonly checkpoints?: readonly SignedCheckpoint[];
}

/** A tenant's rows under its write lock. */
export class LockedTables extends Tables<Session> {
  async insert(given: Rows): Promise<void> {
    const {
      entries = [],
      payloads = [],
      sealed = [],
      postings = [],
      tallies = [],
      nodes = [],
      checkpoints = [],
    } = given;
    const { tenant } = this;
    const rows = payloads.length === 0 ? sealed : [...sealed, ...sealPayloads(await this.cipher(), payloads)];
    await this.sql.insert({
      entries: entries.map(({ seq, id, bytes }) => [tenant, seq, id, checksumOf(bytes), bytes]),
      payloads: rows.map(({ seq, part, names, sealed }) => [tenant, seq, part, names, sealed]),
      postings: postings.map(({ term, time, seq }) => [tenant, term, time, seq]),
      tallies: tallies.map(({ term, minute, total }) => [tenant, term, minute, total]),
      nodes: nodes.map((node) => [tenant, positionOf(node), node.hash]),
      checkpoints: checkpoints.map(({ size, note }) => [tenant, size, note]),
    });
  }

  /** Removes every payload of the entries, with its salt, and what was withheld from them. */
  async removePayloads(seqs: readonly number[]): Promise<void> {
    await this.select('DELETE FROM payloads WHERE tenant = ? AND seq IN LIST(?)', seqs);
    await this.removeWithheld(seqs);
  }

  /** Keeps what the gate needs of a waiting call and the record must not hold. No export, backup or feed has it. */
  async keepWithheld({ seq, id }: EntryName, text: string): Promise<void> {
    const sealed = (await this.cipher()).seal(seq, `withheld ${id}`, Buffer.from(text));
    await this.sql.query('INSERT INTO withheld (tenant, seq, sealed) VALUES (?, ?, ?)', this.tenant, seq, sealed);
  }

  async removeWithheld(seqs: readonly number[]): Promise<void> {
    await this.select('DELETE FROM withheld WHERE tenant = ? AND seq IN LIST(?)', seqs);
  }

  async removePostings(postings: readonly Posting[]): Promise<void> {
    for (const { term, time, seq } of postings) {
      await this.select('DELETE FROM postings WHERE tenant = ? AND term = ? AND time = ? AND seq = ?', term, time, seq);
    }
  }

  /** A term that is made from a payload must not outlast its erasure, so a tally that comes to nothing is removed. */
  async adjustTallies(tallies: readonly Tally[]): Promise<void> {
    await this.insert({ tallies });
    for (const { term, minute } of tallies) {
      await this.select('DELETE FROM tallies WHERE tenant = ? AND term = ? AND minute = ? AND total = 0', term, minute);
    }
  }

  async keepStop(reason: string): Promise<void> {
    await this.removeStop();
    await this.select('INSERT INTO stops (tenant, reason) VALUES (?, ?)', reason);
  }

  async removeStop(): Promise<void> {
    await this.select('DELETE FROM stops WHERE tenant = ?');
  }

  /** Takes the place of the witness's last, unless that one is further on. */
  async keepCosignature({ witness, size, time, note }: Cosigned): Promise<void> {
    const sql = `INSERT INTO cosignatures (tenant, witness, size, time, note) VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (tenant, witness) DO UPDATE SET size = excluded.size, time = excluded.time, note = excluded.note
      WHERE (excluded.size, excluded.time) > (cosignatures.size, cosignatures.time)`;
    await this.select(sql, witness, size, time, note);
  }

  /** Removes what can be computed again from the entries and payloads. */
  async clearDerived(): Promise<void> {
    for (const table of DERIVED) await this.select(`DELETE FROM ${table} WHERE tenant = ?`);
  }
}
