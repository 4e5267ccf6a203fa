import { limits } from '../model/limits.js';
import { parseCheckpoint, type SignedCheckpoint } from '../proof/checkpoint.js';
import { formatNote, type Note, parseNote, signatureLine } from '../proof/note.js';
import { encode } from '../proof/primitives.js';
import { tampered } from './decode.js';
import type { Ledger } from './ledger.js';

interface CosignedCheckpoints {
  /** Over all that was committed before it was asked for, with each cosignature that could be had. */
  readonly note: string;
  /** The latest checkpoint of each witness that is behind. */
  readonly earlier: readonly SignedCheckpoint[];
}

export async function cosignedCheckpoint(ledger: Ledger): Promise<CosignedCheckpoints> {
  const submitted = await ledger.cosigner?.submit();
  // In this order, none that another server stores meanwhile lies past the checkpoint.
  const rows = await ledger.cosignatures();
  const isFurthest = submitted !== undefined && rows.every(({ size }) => size <= parseCheckpoint(submitted).size);
  return withCosignatures(isFurthest ? submitted : await ledger.checkpoint(), rows);
}

export async function describeCheckpoint(
  ledger: Ledger,
): Promise<{ checkpoint: string; origin: string; size: number; root: string }> {
  const { note } = await cosignedCheckpoint(ledger);
  const { origin, size, root } = parseCheckpoint(note);
  return { checkpoint: note, origin, size, root: encode(root, 'base64') };
}

function withCosignatures(signed: string, rows: readonly SignedCheckpoint[]): CosignedCheckpoints {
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

function noteIn({ note, size }: SignedCheckpoint): Note {
  try {
    return parseNote(note);
  } catch {
    throw tampered(`The cosigned checkpoint of size ${size} is damaged`);
  }
}
