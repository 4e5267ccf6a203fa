import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Client } from '../../client/custody.js';
import type { Scope } from '../../client/scope.js';
import { messageOf } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import { answerAs, type Delegate, delegateTo, scopeOf } from '../framework/scopes.js';
import type { Config } from './host.js';

export type Node = (state: never, config: never) => unknown;

/** Each start of the node is a delegation by the agent that runs the graph. A resumed one keeps its grant. */
export function governNode(client: Client, agent: Delegate, node: Node, shared: readonly string[]): Node {
  return async (state: Readonly<Record<string, unknown>>, config: Config) => {
    const work = async (scope: Scope): Promise<unknown> => {
      const writeChannels = await readChannels(scope, shared, state, config);
      const update = await node(state as never, config as never);
      // The node's work is done, and an error here would invite a retry of it.
      await writeChannels(update).catch((error) =>
        client.session.warn(`A node's update was not recorded. ${messageOf(error)}`),
      );
      return update;
    };
    const scope = scopeOf(client);
    if (agent === scope.agent) return work(scope);
    const child = await delegateTo(scope, agent, config?.configurable?.checkpoint_ns ?? newId(), { task: state });
    return answerAs(client, child, () => work(child));
  };
}

type Values = Readonly<Record<string, unknown>>;

/** One step of a graph. All its nodes were given the same state, whenever each of them starts. */
interface GraphStep {
  /** By record: what the step started with, or what a node has since given it. */
  readonly store: Map<string, unknown>;
  readonly versions: Map<string, number>;
}

const STORE = 'langgraph';

const steps = new LRUCache<string, GraphStep>({ max: 1000 });

/** Records what a node was given, and returns the function that records its update. LangGraph keeps the values. */
async function readChannels(
  scope: Scope,
  channels: readonly string[],
  state: Values,
  { configurable = {} }: Config = {},
): Promise<(update: unknown) => Promise<void>> {
  if (channels.length === 0) return async () => {};
  const graph = (configurable.checkpoint_ns ?? '').split('|').slice(0, -1).join('|');
  const instance = hash('sha256', JSON.stringify([scope.id, configurable.thread_id, graph])).slice(0, 16);
  const recordOf = (channel: string): string => `${channel}@${instance}`;
  const { store, versions } = stepAt(`${instance} ${configurable.checkpoint_map?.[graph]}`);
  const records = scope.state.wrap(STORE, store);

  await Promise.all(
    channels.map(async (channel) => {
      const record = recordOf(channel);
      if (!store.has(record)) store.set(record, state[channel]);
      const { version } = await records.read(record);
      if (!versions.has(record)) versions.set(record, version);
    }),
  );

  return async (update) => {
    const changes = changesIn(update).filter(([channel]) => channels.includes(channel));
    if (changes.length === 0) return;
    // An update is the node's choice, whether a model or its code made it.
    await scope.decide({ chosen: Object.fromEntries(changes) });
    for (const [channel, value] of changes) {
      const record = recordOf(channel);
      await records.write(record, value, { basedOn: versions.get(record) ?? 0, overwrite: true });
    }
  };
}

function stepAt(key: string): GraphStep {
  const step = steps.get(key) ?? { store: new Map(), versions: new Map() };
  steps.set(key, step);
  return step;
}

/** A node returns its changes, a `Command` that holds them, or a list of those. */
function changesIn(update: unknown): [string, unknown][] {
  if (Array.isArray(update)) return update.flatMap(changesIn);
  const { lg_name: kind, graph, update: changes } = Object(update);
  if (kind !== 'Command') return Object.entries(update ?? {}).filter(([, value]) => value !== undefined);
  if (graph !== undefined) return [];
  return Array.isArray(changes) ? changes : changesIn(changes);
}
