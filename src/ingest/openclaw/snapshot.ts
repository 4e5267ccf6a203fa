import { open, readFile, stat } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { CustodyError } from '../../model/errors.js';
import { Sqlite } from '../../sqlite/addon.js';

// SQLite cannot read a WAL database without creating or writing its -shm file, even when it opens it read-only.
// So the database and its log are read as plain bytes and joined in memory: https://sqlite.org/fileformat2.html#walformat

const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;
const LITTLE_ENDIAN_MAGIC = 0x377f0682;
const ATTEMPTS = 40;
const RETRY_MS = 25;

/** The database as of one commit, in memory. Nothing is written or locked. */
export async function openSnapshot(file: string): Promise<Sqlite.Database> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const image = await tryImage(file);
    // Bytes 18 and 19 ask for a log, which a database in memory cannot have.
    if (image) return new Sqlite(image.length > 20 ? image.fill(1, 18, 20) : image, { readonly: true });
    await setTimeout(RETRY_MS);
  }
  throw new CustodyError('unavailable', 'The database was being rewritten at every attempt. Import it again.');
}

/** Changes whenever one of the files does. */
export async function signatureOf(...files: string[]): Promise<string> {
  const stats = await Promise.all(files.map((file) => stat(file, { bigint: true }).catch(ifAbsent)));
  return stats.map((found) => (found ? `${found.ino}/${found.size}/${found.ctimeNs}` : '-')).join();
}

export function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
}

/**
 * A checkpoint may write to the database while it is read, but only pages that are in the log. Those are all laid
 * over it afterwards, provided that the log has not started afresh, which changes the salts in its header.
 */
async function tryImage(file: string): Promise<Buffer | undefined> {
  const signature = await signatureOf(file);
  const header = await headOf(`${file}-wal`);
  const pages = await readFile(file);
  const log = await readFile(`${file}-wal`).catch(ifAbsent);
  if (!header.equals(await headOf(`${file}-wal`))) return undefined;
  if (log && header.length === LOG_HEADER_BYTES) return withCommits(pages, log);
  const midTransaction = (await headOf(`${file}-journal`)).some((byte) => byte !== 0);
  return !midTransaction && signature === (await signatureOf(file)) ? pages : undefined;
}

async function headOf(file: string): Promise<Buffer> {
  const handle = await open(file).catch(ifAbsent);
  if (!handle) return Buffer.alloc(0);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(LOG_HEADER_BYTES)).finally(() => handle.close());
  return buffer.subarray(0, bytesRead);
}

function withCommits(pages: Buffer, log: Buffer): Buffer {
  const frames = validFrames(log);
  const committed = frames.slice(0, frames.findLastIndex((frame) => frame.readUInt32BE(4) > 0) + 1);
  const last = committed.at(-1);
  if (!last) return pages;
  const pageBytes = log.readUInt32BE(8);
  const imageBytes = last.readUInt32BE(4) * pageBytes;
  const image = imageBytes <= pages.length ? pages.subarray(0, imageBytes) : Buffer.concat([pages], imageBytes);
  for (const frame of committed) {
    const offset = (frame.readUInt32BE(0) - 1) * pageBytes;
    if (offset < imageBytes) frame.copy(image, offset, FRAME_HEADER_BYTES);
  }
  return image;
}

/** The log ends at the first frame that is half written or left from before it started afresh. */
function validFrames(log: Buffer): Buffer[] {
  const frameBytes = FRAME_HEADER_BYTES + log.readUInt32BE(8);
  const littleEndian = log.readUInt32BE(0) === LITTLE_ENDIAN_MAGIC;
  const words = new DataView(log.buffer, log.byteOffset, log.length);
  let [first, second] = [0, 0];
  const addToChecksum = (start: number, end: number): void => {
    for (let at = start; at < end; at += 8) {
      first = (first + words.getUint32(at, littleEndian) + second) >>> 0;
      second = (second + words.getUint32(at + 4, littleEndian) + first) >>> 0;
    }
  };
  addToChecksum(0, 24);
  const frames: Buffer[] = [];
  for (let at = LOG_HEADER_BYTES; at + frameBytes <= log.length; at += frameBytes) {
    const frame = log.subarray(at, at + frameBytes);
    if (!frame.subarray(8, 16).equals(log.subarray(16, 24))) break;
    addToChecksum(at, at + 8);
    addToChecksum(at + FRAME_HEADER_BYTES, at + frameBytes);
    if (first !== frame.readUInt32BE(16) || second !== frame.readUInt32BE(20)) break;
    frames.push(frame);
  }
  return frames;
}
