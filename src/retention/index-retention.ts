import type { Index } from '../ledger/indexing.js';
import type { Id } from '../model/ids.js';

/** The classes and the holds. */
export const RULES = 'retention:rules';
/** All that bears on how long an entry is kept: the rules, and the events. */
export const CHANGES = 'retention:changes';
/** The requests for erasure, and their ends. */
export const REQUESTS = 'retention:requests';
export const eventsOf = (run: Id): string => `event:${run}`;
/** A request's erasures, deferrals and end. */
export const progressOf = (request: Id): string => `erasing:${request}`;
/** The entries which say that earlier calls have been keyed by one tool's rule. */
export const keyedBy = (rule: Id): string => `keyed:${rule}`;

export const retentionIndex: Index = {
  terms(entry) {
    switch (entry.kind) {
      case 'retention-class':
      case 'legal-hold':
      case 'hold-release':
        return [RULES, CHANGES];
      case 'retention-event':
        return [CHANGES, ...entry.body.runs.map(eventsOf)];
      case 'erasure-request':
        return [REQUESTS];
      case 'erasure-end':
        return [REQUESTS, progressOf(entry.parent as Id)];
      case 'erasure':
      case 'erasure-deferral':
        return entry.parent === undefined ? [] : [progressOf(entry.parent)];
      case 'business-keys':
        return entry.body.complete?.rules.map(keyedBy) ?? [];
      default:
        return [];
    }
  },
};
