import { CustodyError } from '../model/errors.js';

/** Where an archive is, and how to sign for it. All of it is given by the user. */
export interface ArchiveLocation {
  readonly origin: string;
  readonly bucket: string;
  /** Empty, or ends with a slash. */
  readonly prefix: string;
  readonly credentials: {
    readonly accessKeyId: string;
    readonly secretAccessKey: string;
    readonly sessionToken?: string;
    readonly region: string;
  };
}

/** What S3 servers without regions expect in a signature. It never decides where a request goes. */
const DEFAULT_REGION = 'us-east-1';

/** No message repeats the URL, which may hold a secret by mistake. */
export function archiveAt(text: string, environment: Readonly<Record<string, string | undefined>>): ArchiveLocation {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  const [bucket, ...folders] = url?.pathname.split('/').filter((part) => part !== '') ?? [];
  if (!url || !/^https?:$/.test(url.protocol) || !bucket || url.username || url.password || url.search || url.hash) {
    throw new CustodyError(
      'invalid-input',
      'Give the archive as https://HOST/BUCKET or https://HOST/BUCKET/FOLDER, with no user, password or query. ' +
        'There is no default host, so an s3:// address is not enough.',
    );
  }
  if (![bucket, ...folders].every((part) => /^[\w.-]+$/.test(part))) {
    const message = "The archive's bucket and folders may hold only letters, digits, dots, dashes and underscores.";
    throw new CustodyError('invalid-input', message);
  }
  const setting = (name: string): string | undefined => {
    const value = environment[`CUSTODY_ARCHIVE_${name}`]?.trim() || undefined;
    // The error for a bad header would quote it.
    if (value === undefined || /^[!-~]+$/.test(value)) return value;
    throw new CustodyError('invalid-input', `CUSTODY_ARCHIVE_${name} holds a space or an unusual character.`);
  };
  const [accessKeyId, secretAccessKey] = [setting('ACCESS_KEY_ID'), setting('SECRET_ACCESS_KEY')];
  if (!accessKeyId || !secretAccessKey) {
    throw new CustodyError(
      'invalid-input',
      'Set CUSTODY_ARCHIVE_ACCESS_KEY_ID and CUSTODY_ARCHIVE_SECRET_ACCESS_KEY. Custody looks for no other credentials.',
    );
  }
  const [sessionToken, region = DEFAULT_REGION] = [setting('SESSION_TOKEN'), setting('REGION')];
  const prefix = folders.map((folder) => `${folder}/`).join('');
  return { origin: url.origin, bucket, prefix, credentials: { accessKeyId, secretAccessKey, sessionToken, region } };
}
