import type { Client } from '../../client/custody.js';
import type { Scope } from '../../client/scope.js';
import { messageOf } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import { answerAs, type Delegate, delegateTo, placeOf } from '../framework/place.js';
import { readChannels } from './channels.js';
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
    const scope = placeOf(client);
    if (agent === scope.agent) return work(scope);
    const child = await delegateTo(scope, agent, config?.configurable?.checkpoint_ns ?? newId(), { task: state });
    return answerAs(client, child, () => work(child));
  };
}
