import { CustodyError, messageOf } from '../../model/errors.js';
import { limits } from '../../model/limits.js';
import { Lines, TooLong } from '../../model/lines.js';
import { BUNDLE_FORMAT, type Bundle, FILES, type Manifest } from '../bundle.js';
import type { Checkpoint } from '../checkpoint.js';
import { parseKeptCheckpoint } from './anchors.js';
import type { Problem } from './report.js';
import { objectIn, SMALL_BYTES, smallText } from './text.js';

export const PAYLOAD_LINE_BYTES = Math.ceil(limits.payloadBytes / 3) * 4 + SMALL_BYTES;

const LINE_BYTES: Readonly<Record<string, number>> = {
  [FILES.entries]: limits.entryBytes,
  [FILES.payloads]: PAYLOAD_LINE_BYTES,
};

const WHOLE: Manifest = { format: BUNDLE_FORMAT, payloads: 'included' };

/** A bundle's files, each within its limit. */
export class BundleReader {
  /** What was wrong with the manifest or the checkpoints. */
  readonly problems: Problem[] = [];
  readonly #bundle: Bundle;
  readonly #opened: Lines[] = [];
  readonly #absent = new Set<string>();

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
  }

  lacks(name: string): boolean {
    return this.#absent.has(name);
  }

  /** A file that is absent reads as an empty one. */
  async lines(name: string): Promise<Lines> {
    const chunks = await this.#bundle(name);
    if (!chunks) this.#absent.add(name);
    const lines = new Lines(name, chunks ?? [], LINE_BYTES[name] ?? SMALL_BYTES);
    this.#opened.push(lines);
    return lines;
  }

  /** Without a sound one, the bundle is held to the strictest reading. */
  async manifest(): Promise<Manifest> {
    const text = await this.#text(FILES.manifest);
    if (text === undefined) return WHOLE;
    const { format, payloads, run } = objectIn(text) ?? {};
    if (typeof format === 'number' && format > BUNDLE_FORMAT) {
      const message = `This bundle is of format ${format}, and this Custody reads up to ${BUNDLE_FORMAT}. Upgrade Custody.`;
      throw new CustodyError('newer-format', message);
    }
    const isSound = format === BUNDLE_FORMAT && (payloads === 'included' || payloads === 'withheld');
    if (isSound && (run === undefined || typeof run === 'string')) return { format, payloads, run };
    this.problems.push({ code: 'bundle-malformed', message: `${FILES.manifest} is not as an export writes it.` });
    return WHOLE;
  }

  async checkpoint(): Promise<Checkpoint | undefined> {
    const text = await this.#text(FILES.checkpoint);
    if (text === undefined) {
      const message = 'The bundle has no checkpoint. It was removed, or the export did not finish.';
      this.problems.push({ code: 'checkpoint-missing', message });
      return undefined;
    }
    try {
      return parseKeptCheckpoint(text);
    } catch (error) {
      const message = `The bundle's checkpoint is damaged. ${messageOf(error)}`;
      this.problems.push({ code: 'checkpoint-malformed', message });
      return undefined;
    }
  }

  /** The earlier checkpoints that witnesses cosigned. */
  async cosigned(): Promise<Checkpoint[]> {
    const lines = await this.lines(FILES.cosigned);
    const checkpoints: Checkpoint[] = [];
    try {
      for (let line = await lines.read(); line; line = await lines.read()) {
        if (checkpoints.length === limits.witnesses) throw new Error(`It has more than ${limits.witnesses} lines.`);
        checkpoints.push(parseKeptCheckpoint(String(objectIn(line)?.checkpoint)));
      }
    } catch (error) {
      this.problems.push({ code: 'bundle-malformed', message: `${FILES.cosigned} is damaged. ${messageOf(error)}` });
    }
    return checkpoints;
  }

  async close(): Promise<void> {
    for (const lines of this.#opened) await lines.close();
  }

  /** A file that is too long reads as an empty one, which is just as malformed. */
  async #text(name: string): Promise<string | undefined> {
    const chunks = await this.#bundle(name);
    if (!chunks) this.#absent.add(name);
    try {
      return chunks && (await smallText(name, chunks));
    } catch (error) {
      if (error instanceof TooLong) return '';
      throw error;
    }
  }
}
