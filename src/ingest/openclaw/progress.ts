import type { Transcript } from './events.js';
import type { Mail } from './mail.js';

/** How far a transcript has been yielded. */
interface TranscriptBookmark {
  readonly signature: string;
  readonly key?: string;
  readonly lines: number;
  /** The id of the last of those lines, which shows whether the transcript was rewritten since. */
  readonly lastEvent?: unknown;
}

/** What earlier passes over a live folder have yielded, kept in the caller's map. */
export class FolderProgress {
  readonly #seen: Map<string, string>;
  readonly #prefix: string;

  constructor(seen: Map<string, string>, folder: string) {
    this.#seen = seen;
    this.#prefix = `openclaw\n${folder}\n`;
  }

  has(name: string, value: string): boolean {
    return this.#seen.get(this.#prefix + name) === value;
  }

  note(name: string, value: string): void {
    this.#seen.set(this.#prefix + name, value);
  }

  /** True only the first time that it is asked about something. */
  isNews(thing: unknown): boolean {
    const name = `told\n${JSON.stringify(thing)}`;
    if (this.has(name, '')) return false;
    this.note(name, '');
    return true;
  }

  markOf({ place }: Transcript): TranscriptBookmark | undefined {
    const json = this.#seen.get(`${this.#prefix}mark\n${place.file}\n${place.part}`);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** The session key that it had in an earlier pass, which a reset takes out of OpenClaw's index. */
  keyOf({ agent, session }: Transcript): string | undefined {
    return this.#seen.get(`${this.#prefix}key\n${agent}\n${session}`);
  }

  advance({ place, agent, session }: Transcript, mark: TranscriptBookmark, mail: Mail): void {
    this.note(`mark\n${place.file}\n${place.part}`, JSON.stringify(mark));
    if (mark.key) this.note(`key\n${agent}\n${session}`, mark.key);
    if (Object.values(mail).some((list) => list.length > 0))
      this.note(`mail\n${agent}\n${session}`, JSON.stringify(mail));
  }

  /** The mail of every transcript read so far, also of those that have since gone. */
  mail(): Mail[] {
    const prefix = `${this.#prefix}mail\n`;
    return [...this.#seen].flatMap(([name, json]) => (name.startsWith(prefix) ? [JSON.parse(json)] : []));
  }
}
