import { commit } from '../product.js';
import { sleep } from '../time.js';
import { codeOf } from './tools.js';

/** A committer that is started again whenever it crashes. */
export async function runCommitter(world, firm) {
  while (!world.isOver) {
    await sleep(world.dice.between(0, 200));
    await world.spawn(firm.committer, (custody, process) => {
      const handlers = ['mail', 'sync', 'wire'].map((tool) => [tool, codeOf(world, process, tool, { canDoubt: true })]);
      const ignore = () => {};
      return commit(custody.session.transport, {
        ...{ handlers: Object.fromEntries(handlers), onEnded: ignore, onWarning: ignore },
        signal: new AbortController().signal,
      });
    });
  }
}
