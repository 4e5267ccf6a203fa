import type { z } from 'zod';
import type { Id } from './ids.js';
import type { Json } from './json.js';
import type { BodySchemas } from './kinds/index.js';
import type { Name } from './names.js';

export const FORMAT_VERSION = 1;

export type Kind = keyof BodySchemas;
export type Body<K extends Kind> = z.infer<BodySchemas[K]>;

/** How Custody knows: the gate decided, the gate only watched, an agent said so, or another system's log did. */
export type Basis = 'enforced' | 'observed' | 'reported' | 'imported';

export type Actor =
  | { readonly type: 'agent'; readonly id: Name }
  | { readonly type: 'person'; readonly id: Id }
  | { readonly type: 'system'; readonly id: 'custody' };

export const SYSTEM: Actor = { type: 'system', id: 'custody' };

/** The fields that the writer of an entry chooses. */
interface Links {
  readonly basis: Basis;
  /** Absent on an imported entry whose run is known only through its ancestors. */
  readonly run?: Id;
  /** The entry that contains or delegated this one. */
  readonly parent?: Id;
  /** The entries whose data this one used. */
  readonly causes?: readonly Id[];
  readonly actor?: Actor;
  readonly grant?: Id;
  readonly attempt?: number;
  /** The source's own time, or that of a disclosure after a leap of the clock, in milliseconds since 1970, to the microsecond. */
  readonly at?: number;
}

interface Envelope extends Links {
  readonly v: typeof FORMAT_VERSION;
  readonly seq: number;
  /** The ledger's clock, in milliseconds since 1970. It never runs backwards. */
  readonly time: number;
  readonly id: Id;
  /** Name to commitment. */
  readonly payloads?: Readonly<Record<string, string>>;
}

/** The permanent record. */
export type Entry<K extends Kind = Kind> = { [P in K]: Envelope & { readonly kind: P; readonly body: Body<P> } }[K];

/** The erasable content that an entry commits to, by payload name. */
export type Payloads = Readonly<Record<string, Json | undefined>>;

/** An entry before the ledger has given it a place. It gets a fresh id unless it brings one. */
export type Draft<K extends Kind = Kind> = {
  [P in K]: Links & { readonly kind: P; readonly id?: Id; readonly body: Body<P>; readonly payloads?: Payloads };
}[K];

/** When the thing happened, as well as it is known. */
export function eventTime(entry: Entry): number {
  return entry.at ?? entry.time;
}

export function isKind<K extends Kind>(entry: Entry | undefined, kind: K): entry is Entry & Entry<K> {
  return entry?.kind === kind;
}
