import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { Current } from '../../src/client/current.js';

it("keeps each client's scope apart, across awaits", async () => {
  const [one, other] = [new Current(), new Current()];
  const seen = () => setImmediate().then(() => [one.getStore(), other.getStore()]);
  expect(await one.run('a', () => other.run('b', seen))).toEqual(['a', 'b']);
  expect(await one.run('a', () => other.run('b', () => one.exit(seen)))).toEqual([undefined, 'b']);
  expect(await seen()).toEqual([undefined, undefined]);
});

it('uses one storage, however many clients there are', () => {
  const run = vi.spyOn(AsyncLocalStorage.prototype, 'run');
  for (const current of [new Current(), new Current()]) current.run('a', () => {});
  expect(new Set(run.mock.contexts).size).toBe(1);
});
