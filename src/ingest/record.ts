import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { ImportSource } from '../model/source.js';

/**
 * The source's own ids for one thing, format first: `['otlp', traceId, spanId]`. Its keyed hash is the entry's id.
 * A child must be able to spell its parent's key without having seen the parent.
 */
export type SourceKey = readonly [format: string, ...ids: string[]];

interface RecordLinks {
  readonly key: SourceKey;
  /** Give it only if it is the same whatever else has arrived. Otherwise the run resolves through `parent`. */
  readonly run?: SourceKey;
  readonly parent?: SourceKey;
  readonly causes?: readonly SourceKey[];
  /** Milliseconds since 1970; a fraction carries microseconds. */
  readonly at?: number;
  /** The agent that acted, if this record says. Otherwise it resolves through the ancestors. */
  readonly actor?: string;
  /** The person, if this record says. Otherwise they resolve through the ancestors. */
  readonly person?: string;
  /** Lets a user ask for the step by the source's id. */
  readonly source?: ImportSource;
  /** Of a request, a delegation or a reply: the id that the host gives its hooks for that turn or sub-agent. */
  readonly hookedAs?: string;
}

/** Parsed values, not JSON text. The importer redacts them and holds them to the limits. */
type Parsed<Names extends string> = { readonly [N in Names]?: unknown };

/**
 * One fact from another system's log, with names in the clear. A reader derives it from the source alone, and gives
 * the same record for the same key every time: other content under a known key is recorded as a conflict.
 */
export type ImportRecord = RecordLinks &
  (
    | {
        readonly kind: 'trigger';
        /** The agent that received it. */
        readonly agent?: string;
        readonly channel?: string;
        /**
         * It stands for a whole trace, and any span of the trace may bring it, so its `at` may differ between copies.
         * Its content, agent and person are those of the root `span`, whose parent it is.
         */
        readonly implied?: true;
        readonly payloads?: Parsed<'content'>;
      }
    | {
        readonly kind: 'delegation';
        /** The agent that received the task. */
        readonly agent?: string;
        readonly tools?: readonly string[];
        readonly payloads?: Parsed<'task' | 'requester' | 'controller' | 'output'>;
      }
    | { readonly kind: 'handoff'; readonly agent?: string; readonly payloads?: Parsed<'content'> }
    | ({ readonly kind: 'decision'; readonly payloads?: Parsed<'prompt' | 'chosen' | 'reasoning'> } & Omit<
        Body<'decision'>,
        'person' | 'replaces'
      >)
    | {
        readonly kind: 'action';
        readonly tool: string;
        /** The host's id for the call. If an adapter gated a call with this id, the two are one action. */
        readonly callId?: string;
        readonly payloads?: Parsed<'arguments' | 'call'>;
      }
    | {
        readonly kind: 'outcome';
        readonly status: Body<'outcome'>['status'];
        /** It only closes an action that an earlier release imported, and is dropped if the ledger has no such action. */
        readonly needsParent?: true;
        readonly payloads?: Parsed<'result'>;
      }
    | { readonly kind: 'reply'; readonly payloads?: Parsed<'content'> }
    | {
        readonly kind: 'span';
        readonly payloads?: Parsed<'name' | 'content' | 'output' | 'error' | 'call' | 'messages'>;
      }
  );

/** Where in the input something stands. `line` is a line of a text file; `part` is a table row, span or the like. */
export interface InputLocation {
  readonly file: string;
  readonly line?: number;
  readonly part?: string;
}

/** The ids under which an adapter may have recorded, at first hand, the thing that has this key. */
export type FirstHandIdsOf = (key: SourceKey) => readonly Id[];

/** What a reader yields: the records made from one piece of input, or the reason why that piece was left out. */
export type ReadResult = InputLocation &
  (
    | {
        readonly records: readonly ImportRecord[];
        readonly firstHandIdsOf?: FirstHandIdsOf;
        /** They are one span's, after its trace's trigger, and are read together with the rest of the trace. */
        readonly isSpan?: true;
        /** The source's name for this piece, if the reader does not know what it means. The summary counts these. */
        readonly unrecognised?: string;
      }
    | { readonly problem: string }
  );
