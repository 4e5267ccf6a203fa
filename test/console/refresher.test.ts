import { QueryClient, QueryObserver } from '@tanstack/react-query';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Refresher } from '../../console/refresher.js';

it('asks a costly or slow question rarely while the ledger grows, and each more rarely once it is quiet', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const client = new QueryClient();
  const asked = { cheap: 0, costly: 0, slow: 0 };
  for (const name of Object.keys(asked)) {
    const queryFn = () => new Promise((resolve) => setTimeout(resolve, name === 'slow' ? 2000 : 10, ++asked[name]));
    const observer = new QueryObserver(client, { queryKey: [name], queryFn, meta: { isCostly: name === 'costly' } });
    onTestFinished(observer.subscribe(() => {}));
  }
  const refresher = new Refresher(client);
  const minute = async (isBusy: boolean) => {
    for (let tick = 0; tick < 240; tick++) {
      if (isBusy) refresher.hear();
      refresher.tick();
      await vi.advanceTimersByTimeAsync(250);
    }
    return { ...asked };
  };

  expect(await minute(true)).toEqual({ cheap: 60, costly: 2, slow: 6 });
  expect(await minute(false)).toEqual({ cheap: 66, costly: 3, slow: 11 });
  expect(await minute(false)).toEqual({ cheap: 72, costly: 3, slow: 16 });
  expect(await minute(false)).toEqual({ cheap: 78, costly: 4, slow: 21 });
});
