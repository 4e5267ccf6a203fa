// Reading payloads of any size without holding up the ordering thread. A small one is worked on at once. A large one is
// checked, parsed and worked on by another thread, and only the answer comes back.
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { PayloadRow } from '../store/tables.js';
import { decodePayload } from './decode.js';
import type { Ledger } from './ledger.js';
import { type Job, offThread, urlOf } from './threads.js';

/** A payload that has not been loaded. */
export class LargeContent {
  readonly ledger: Ledger;
  readonly holder: Entry;
  readonly name: string;
  readonly bytes: number;

  constructor(ledger: Ledger, holder: Entry, name: string, bytes: number) {
    this.ledger = ledger;
    this.holder = holder;
    this.name = name;
    this.bytes = bytes;
  }
}

/** It is `undefined` if it was erased, or never recorded. */
export type Content = Json | LargeContent | undefined;

export type ContentJob<Options, Result> = Job<[contents: (Json | undefined)[], options: Options], Result>;

type Sent = { readonly value: Json | undefined } | { readonly holder: Entry; readonly row: PayloadRow };

/** As `ledger.payloads`, but it leaves the large ones unread. */
export async function contentsOf(
  ledger: Ledger,
  entries: readonly Entry[],
  names: readonly string[],
): Promise<Map<number, Readonly<Record<string, Content>>>> {
  const holders = new Map(entries.map((entry) => [entry.seq, entry]));
  const sizes = await ledger.largePayloads([...holders.keys()], names);
  const large = new Set(sizes.map(({ seq }) => seq));
  const small = entries.filter(({ seq }) => !large.has(seq));
  const found: Map<number, Readonly<Record<string, Content>>> = await ledger.payloads(small, names);
  for (const seq of large) {
    const rows = sizes.filter((row) => row.seq === seq);
    const holder = holders.get(seq) as Entry;
    const others = names.filter((name) => !rows.some((row) => row.name === name));
    const unread = rows.map(({ name, size }) => [name, new LargeContent(ledger, holder, name, size)]);
    found.set(seq, { ...(await ledger.payloadsOf(holder, others)), ...Object.fromEntries(unread) });
  }
  return found;
}

/** Gives the contents' values to the job, on another thread if any is large. Its answer should be cheap to copy. */
export function workOn<Options, Result>(
  contents: readonly Content[],
  job: ContentJob<Options, Result>,
  options: Options,
): Result | Promise<Result> {
  const large = contents.filter((content) => content instanceof LargeContent);
  if (!large[0]) return job.run(contents as (Json | undefined)[], options);
  const { ledger, holder } = large[0];
  const load = async (): Promise<Parameters<typeof openAndRun>> => [
    await Promise.all(contents.map(toSend)),
    { url: urlOf(job), name: job.run.name, options },
  ];
  const opening = { module: 'ledger/large-content.js', run: openAndRun };
  return offThread([ledger.options.tenant, holder.run ?? ''], opening, load).catch(async (error: unknown) => {
    // Damage is reported as this thread's own reading reports it.
    const isDamage = error instanceof CustodyError && error.code === 'tampered';
    for (const each of isDamage ? large : []) await ledger.payloadsOf(each.holder, [each.name]);
    throw error;
  }) as Promise<Result>;
}

async function toSend(content: Content): Promise<Sent> {
  if (!(content instanceof LargeContent)) return { value: content };
  const { ledger, holder, name } = content;
  const row = await ledger.uncheckedPayload(holder, name);
  return row ? { holder, row } : { value: undefined };
}

export async function openAndRun(
  sent: readonly Sent[],
  { url, name, options }: { readonly url: string; readonly name: string; readonly options: unknown },
): Promise<unknown> {
  const values = sent.map((each) => ('value' in each ? each.value : decodePayload(each.holder, each.row)));
  return (await import(url))[name](values, options);
}
