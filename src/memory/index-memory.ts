import { ending } from '../authority/run-end.js';
import type { Digest, Index } from '../ledger/indexing.js';
import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';

export const spelling = ({ of, store = '' }: Body<'key'>, text: string, digest: Digest): string =>
  `key:${digest('key', of, store, text)}`;
export const changing = (record: Id): string => `state:${record}`;
export const claiming = (record: Id): string => `claim:${record}`;
export const noting = (run: Id, key: string, digest: Digest): string => `note:${digest('note', run, key)}`;
/** A subject, a source document, an earlier fact, or the grant under which the facts were written. */
export const factsFrom = (id: Id): string => `facts:${id}`;
export const revising = (document: Id): string => `revision:${document}`;
export const withdrawing = (fact: Id): string => `withdrawn:${fact}`;
/** The recalls that gave a fact out, and the decisions that cite it. */
export const using = (fact: Id): string => `used:${fact}`;
export const objectivesIn = (run: Id): string => `objectives:${run}`;
/** The decisions that name their question. */
export const ANSWERS = 'answers';

export const memoryIndex: Index = {
  reads: ['key'],
  terms(entry, { key }, digest) {
    switch (entry.kind) {
      case 'key':
        return typeof key === 'string' ? [spelling(entry.body, key, digest)] : [];
      case 'state-write':
        return entry.body.version === undefined ? [] : [changing(entry.body.key)];
      case 'state-stored':
      case 'state-found':
        return [changing(entry.body.key)];
      case 'claim':
      case 'release':
        return [claiming(entry.body.key)];
      case 'note':
        return typeof key === 'string' ? [noting(entry.run as Id, key, digest)] : [];
      case 'run-end':
        return entry.run === undefined ? [] : [ending(entry.run)];
      case 'fact':
        return [entry.body.subject, entry.body.document, entry.grant, ...(entry.causes ?? [])]
          .filter((id) => id !== undefined)
          .map(factsFrom);
      case 'revision':
        return [revising(entry.body.document)];
      case 'withdrawal':
        return entry.body.facts.map(withdrawing);
      case 'recall':
        return entry.body.facts.map(using);
      case 'decision':
        return [...(entry.body.facts ?? []).map(using), ...(entry.payloads?.question ? [ANSWERS] : [])];
      case 'objectives':
      case 'briefing':
      case 'refresh':
      case 'poll':
        return [objectivesIn(entry.run as Id)];
      default:
        return [];
    }
  },
};
