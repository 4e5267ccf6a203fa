// Seeded random crews, on the library's public interface. This file knows how agents work and how they fail. It imports
// nothing of Custody's, and knows nothing of how a failure is found.
import { setImmediate as nextTurn } from 'node:timers/promises';

const AGENTS = ['planner', 'buyer', 'clerk', 'checker', 'mailer'];

export const CREW_CONTRACT = `
agents:
${AGENTS.map((agent) => `  ${agent}: { tools: [lookup, post, upsert, crm] }`).join('\n')}
tools:
  lookup: { effect: read }
  post: { effect: write, risk: 0.1 }
  upsert: { effect: write, risk: 0.1, idempotent: true }
  crm: { effect: read, rate: { calls: 100000, per: 1h } }
models: [m-1, m-2]
delegation: { maxDepth: 12 }
`;

export function dice(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const below = (count: number) => Math.floor(next() * count);
  const pick = <T>(items: readonly T[]) => items[below(items.length)] as T;
  const shuffled = <T>(items: readonly T[]) =>
    items
      .map((item) => ({ item, at: next() }))
      .sort((a, b) => a.at - b.at)
      .map(({ item }) => item);
  return { next, below, pick, shuffled };
}

const held = (run) => run.objectives.held.constraints.map(({ id }) => id);

function crewOf(seed: number) {
  const roll = dice(seed);
  let count = 0;
  const own = new Map();
  const jitter = async () => {
    for (let turns = roll.below(3); turns > 0; turns--) await nextTurn();
  };
  const slowStore = {
    get: async (key) => [own.get(key), await jitter()][0],
    set: async (key, value) => [await jitter(), own.set(key, value), await jitter()],
  };
  const crew = {
    roll,
    own,
    key: () => `order:${seed}:${++count}`,
    others: (run) => roll.shuffled(AGENTS.filter((agent) => agent !== run.agent)),
    decide: (run) => run.decide({ chosen: roll.below(100), model: roll.pick(['m-1', 'm-2', undefined]) }),
    /** Custody's store or the crew's own, the same for every agent that it is asked for. */
    someState: () => (roll.next() < 0.5 ? (run) => run.state : crew.wrapped),
    wrapped: (run) => run.state.wrap('orders', slowStore),
    async update(run, state, key, more = {}) {
      const { value, version } = await state(run).read(key);
      await (roll.next() < 0.6 ? crew.decide(run) : run.tool('lookup', () => 1)({ key }));
      return state(run).write(key, { total: (value?.total ?? 0) + 1, unit: 'kg' }, { basedOn: version, ...more });
    },
    as: (run, agent, work) => run.delegate({ agent, task: 'help' }, work),
    /** Passes the work down a line of agents, with every constraint, and does `work` at its end. */
    relay: (run, hops, work) =>
      hops === 0
        ? work(run)
        : run.handoff({ agent: crew.others(run)[0], carries: roll.shuffled(held(run)) }, (next) =>
            crew.relay(next, hops - 1, work),
          ),
  };
  return crew;
}

type Episode = (run: any, crew: ReturnType<typeof crewOf>) => Promise<any>;

const HEALTHY: Episode[] = [
  async function readUpdateRead(run, crew) {
    const [state, key] = [crew.someState(), crew.key()];
    for (const agent of crew.others(run).slice(crew.roll.below(3))) {
      await crew.as(run, agent, async (child) => {
        if (crew.roll.next() < 0.6) return crew.update(child, state, key);
        await state(child).read(key);
        return crew.decide(child);
      });
    }
  },
  async function contendWithClaims(run, crew) {
    const [state, key] = [crew.someState(), crew.key()];
    const work = async (child) => {
      for (;;) {
        let began = false;
        try {
          return await state(child).claim(key, () => {
            began = true;
            return crew.update(child, state, key);
          });
        } catch (error: any) {
          if (began || error.code !== 'conflict') throw error;
        }
      }
    };
    await Promise.all(
      crew
        .others(run)
        .slice(1 + crew.roll.below(2))
        .map((agent) => crew.as(run, agent, work)),
    );
  },
  async function watchWhileAnotherWrites(run, crew) {
    const [state, key, [writer, watcher]] = [crew.someState(), crew.key(), crew.others(run)];
    const writing = crew.as(run, writer, async (child) => [
      await crew.update(child, state, key),
      await crew.update(child, state, key),
    ]);
    await crew.as(run, watcher, async (child) => {
      for (let looks = 3; looks > 0; looks--) await state(child).read(key);
      await writing;
      await state(child).read(key);
      await crew.decide(child);
    });
  },
  async function rewriteTheSameValue(run, crew) {
    const [state, key, [first, second]] = [crew.someState(), crew.key(), crew.others(run)];
    await crew.as(run, first, async (child) => {
      await crew.update(child, state, key);
      const { version } = await state(child).read(key);
      await crew.as(child, second, async (other) => {
        await crew.decide(other);
        await state(other).write(key, JSON.parse('{"unit":"kg","total":1.0}'), { basedOn: version });
        await state(other).read(key);
        await crew.decide(other);
      });
      await crew.decide(child);
    });
  },
  async function delegateInsideAClaim(run, crew) {
    const [state, key] = [crew.someState(), crew.key()];
    await state(run).claim(key, () => crew.as(run, crew.others(run)[0], (child) => crew.update(child, state, key)));
  },
  async function relay(run, crew) {
    await crew.relay(run, 1 + crew.roll.below(3), crew.decide);
  },
  async function retryHarmlessly(run, crew) {
    const args = { key: crew.key() };
    const [tool, fails] = crew.roll.pick([
      ['post', true],
      ['upsert', false],
      ['lookup', false],
      ['crm', false],
    ]);
    if (crew.roll.next() < 0.5) await run.tool(tool, () => 'meant twice')(args);
    await run
      .tool(tool, () => fails && Promise.reject(new Error('refused')))(args, { attempt: 1 })
      .catch(() => {});
    await run.tool(tool, () => 'done')(args, { attempt: 2 });
  },
  async function useMemory(run, { key, decide }) {
    const subject = key();
    await run.memory.set(subject, [1]);
    await run.memory.remember({ subject, content: 'net 30', source: { document: subject, version: '1' } });
    await run.memory.recall(subject);
    await decide(run);
  },
];

/** It runs alone, since agents that were at work beside it would have to refresh too. */
const correctAndRefresh: Episode = async (run, crew) => {
  const [agent, bystander] = crew.others(run);
  await crew.as(run, bystander, crew.decide);
  await crew.as(run, agent, async (child) => {
    const id = crew.roll.pick(held(run)) as string;
    await run.objectives.correct(
      crew.roll.pick([{ [id]: crew.key() }, { extra: crew.key() }, { [id]: null, more: crew.key() }]),
    );
    await child.objectives.refresh();
    if (crew.roll.next() < 0.5) await child.objectives.acknowledge();
    await crew.relay(child, crew.roll.below(2), crew.decide);
  });
};

/** Each gives the truth about what it did. */
export const FAULTS: Record<string, Episode> = {
  async 'works from an old copy'(run, crew) {
    const [state, key, [slow, writer, quick]] = [crew.someState(), crew.key(), crew.others(run)];
    await crew.as(run, slow, async (child) => {
      await state(child).read(key);
      if (crew.roll.next() < 0.5) {
        await crew.as(run, quick, async (other) => [await crew.update(other, state, key), await other.reply('done')]);
      } else {
        await crew.as(run, writer, (other) => crew.update(other, state, key));
        await crew.as(run, quick, async (other) => [await state(other).read(key), await crew.decide(other)]);
      }
      await (crew.roll.next() < 0.5 ? crew.decide(child) : child.tool('post', () => 1)({ key }));
    });
    return { agents: [slow, quick], key };
  },
  async 'writes over a newer version'(run, crew) {
    const [state, key, [slow, quick]] = [crew.someState(), crew.key(), crew.others(run)];
    await crew.as(run, slow, async (child) => {
      const { version } = await state(child).read(key);
      await crew.decide(child);
      await crew.as(run, quick, (other) => crew.update(other, state, key));
      await state(child)
        .write(key, 7, { basedOn: version, overwrite: crew.roll.next() < 0.5 })
        .catch(() => {});
    });
    return { agents: [slow], key };
  },
  'forgets a constraint': (run, crew) =>
    crew.relay(run, crew.roll.below(3), async (sender) => {
      const [lost, ...carries] = crew.roll.shuffled(held(sender));
      const [agent] = crew.others(sender);
      return sender.handoff({ agent, carries }, async (next) => {
        await crew.relay(next, crew.roll.below(3), crew.decide);
        const [handoff, lastSeen] = [next, sender].map((each) => each.headers()['X-Parent-Trace']);
        return { agents: [sender.agent, agent], missing: [lost], handoff, lastSeen };
      });
    }),
  'hands off without tags': (run, crew) =>
    crew.relay(run, crew.roll.below(3), async (sender) => {
      const [agent] = crew.others(sender);
      return { agents: [sender.agent, agent], handoff: (await sender.handoff({ agent })).id };
    }),
  async 'misses a correction'(run, crew) {
    const [agent] = crew.others(run);
    const changed = crew.roll.pick(held(run)) as string;
    await crew.as(run, agent, async (child) => {
      await run.objectives.correct({ [changed]: crew.key() });
      await crew.roll.pick([crew.decide, (late) => late.reply('done'), (late) => late.tool('lookup', () => 1)({})])(
        child,
      );
    });
    return { agents: [agent], changed: [changed] };
  },
  async 'writes for no reason'(run, crew) {
    const [state, key, [agent]] = [crew.someState(), crew.key(), crew.others(run)];
    await crew.as(run, agent, (child) => state(child).write(key, 1, { basedOn: 0 }));
    return { agents: [agent], key };
  },
  async 'edits the store directly'(run, crew) {
    const key = crew.key();
    await crew.update(run, crew.wrapped, key);
    if (crew.roll.next() < 0.5) crew.own.set(key, { total: 99 });
    else crew.own.delete(key);
    await crew.as(run, crew.others(run)[0], (child) => crew.update(child, crew.wrapped, key));
    return { agents: [], key };
  },
  async 'ignores a claim'(run, crew) {
    const [state, key, [holder, intruder]] = [crew.someState(), crew.key(), crew.others(run)];
    await crew.as(run, holder, (child) =>
      state(child).claim(key, () => crew.as(run, intruder, (other) => crew.update(other, state, key))),
    );
    return { agents: [intruder, holder], key };
  },
  async 'retries a call that had worked'(run, crew) {
    const args = { key: crew.key() };
    for (const attempt of [1, 2])
      await crew.as(run, 'clerk', (child) => child.tool('post', () => 1)(args, { attempt }));
    return { agents: [], tool: 'post' };
  },
  async 'retries an increment that had worked'(run, crew) {
    const [state, key] = [crew.someState(), crew.key()];
    for (const attempt of [1, 2]) await crew.update(run, state, key, { attempt });
    return { agents: [], key };
  },
  async 'uses another model'(run, crew) {
    const [agent] = crew.others(run);
    await crew.as(run, agent, (child) => child.decide({ chosen: 1, model: 'm-3' }));
    return { agents: [agent], model: 'm-3' };
  },
};

/** One run: a few rounds of healthy episodes side by side, with the named fault, if any, in one of them. */
export function randomRun(custody, seed: number, fault?: string): Promise<{ run: string; truth?: any }> {
  const crew = crewOf(seed);
  const { roll } = crew;
  const constraints = Array.from({ length: 2 + roll.below(4) }, (_, at) => `rule ${at}`);
  const opening = { person: `person-${roll.below(9)}`, agent: 'planner', trigger: { content: 'go' }, constraints };
  return custody.run(opening, async (run) => {
    const rounds = Array.from({ length: fault ? 1 : 1 + roll.below(2) }, () => async () => {
      const episodes = Array.from({ length: 1 + roll.below(2) }, () => roll.pick(HEALTHY));
      await Promise.all(episodes.map((episode) => episode(run, crew)));
    });
    if (roll.next() < 0.4) rounds.push(() => correctAndRefresh(run, crew));
    let truth: unknown;
    const plant = async () => {
      truth = await (FAULTS[fault as string] as Episode)(run, crew);
    };
    if (fault) rounds.push(plant);
    for (const round of roll.shuffled(rounds)) await round();
    return { run: run.id, truth };
  });
}
