import { limits } from '../../model/limits.js';
import { formatNote, type Note, parseNote, signatureLine } from '../../proof/note.js';
import type { CheckpointRow } from '../../store/tables.js';
import { tampered } from '../decode.js';
import type { Ledger } from '../ledger.js';
import { panelOf } from './panel.js';

/** The checkpoint over everything committed, with each cosignature that can be had for it. */
export async function cosignedCheckpoint(ledger: Ledger): Promise<string> {
  const note = (await panelOf(ledger)?.submit()) ?? (await ledger.checkpoint());
  return withCosignatures(note, await ledger.store.tables.cosignatures()).note;
}

/** The same, with the latest checkpoint of each witness that is behind. */
export async function checkpointsToExport(ledger: Ledger): Promise<{ note: string; earlier: CheckpointRow[] }> {
  await panelOf(ledger)?.submit();
  // In this order, none that another server stores meanwhile lies past the checkpoint.
  const cosigned = await ledger.store.tables.cosignatures();
  return withCosignatures(await ledger.checkpoint(), cosigned);
}

function withCosignatures(signed: string, rows: readonly CheckpointRow[]): { note: string; earlier: CheckpointRow[] } {
  const { text, signatures } = parseNote(signed);
  // Witnesses that were given up long ago still have their rows.
  const furthest = rows.toSorted((a, b) => b.size - a.size).slice(0, limits.witnesses);
  const same = furthest.map(noteIn).filter((note) => note.text === text);
  const all = [...signatures, ...same.flatMap((note) => note.signatures)];
  return {
    note: formatNote({ text, signatures: [...new Map(all.map((each) => [signatureLine(each), each])).values()] }),
    earlier: furthest.filter((row) => noteIn(row).text !== text),
  };
}

function noteIn({ note, size }: CheckpointRow): Note {
  try {
    return parseNote(note);
  } catch {
    throw tampered(`The cosigned checkpoint of size ${size} is damaged`);
  }
}
