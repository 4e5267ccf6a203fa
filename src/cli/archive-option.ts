import { Option } from 'commander';
import type { Bucket } from '../archive/bucket.js';
import { archiveAt } from '../archive/location.js';

export interface ArchiveOptions {
  readonly archive?: string;
}

export function archiveOption(description: string): Option {
  return new Option('--archive <url>', `${description}: https://HOST/BUCKET[/FOLDER]`).env('CUSTODY_ARCHIVE');
}

/** The S3 client is loaded only for an archive. */
export async function bucketIn({ archive }: ArchiveOptions): Promise<Bucket | undefined> {
  if (!archive) return undefined;
  const location = archiveAt(archive, process.env);
  return new (await import('../archive/bucket.js')).Bucket(location);
}
