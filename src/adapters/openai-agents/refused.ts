// The SDK tells no hook of a person's "no". It shows in the next request, as a result for a call that was never invoked.
import { LRUCache } from 'lru-cache';

interface Item {
  readonly type?: string;
  readonly callId?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly arguments?: string;
}

type Withdraw = (callId: string, json: string) => Promise<void>;

export class RefusedCalls {
  /** By the name of each of one agent's tools. */
  readonly withdrawers = new Map<string, Withdraw>();
  readonly invoked = new LRUCache<string, true>({ max: 10_000 });
  /** A request has only the results where the provider keeps the conversation. */
  readonly held = new LRUCache<string, Item>({ max: 1000 });

  async withdrawIn(input: unknown): Promise<void> {
    const items: readonly Item[] = Array.isArray(input) ? input : [];
    const latest = items.slice(items.findLastIndex(({ type }) => type !== 'function_call_result') + 1);
    for (const { callId = '' } of latest.filter(({ callId = '' }) => !this.invoked.has(callId))) {
      const call =
        items.findLast((item) => item.type === 'function_call' && item.callId === callId) ?? this.held.get(callId);
      const name = [call?.namespace, call?.name].filter(Boolean).join('.');
      await this.withdrawers.get(name)?.(callId, call?.arguments ?? '');
    }
  }
}
