import { defineWorker } from 'agent-custody';
import Big from 'big.js';
import { z } from 'zod';
import {
  type Explained,
  explained,
  type Items,
  items,
  mapItems,
  type Policy,
  policy,
  type Routed,
  routed,
} from '../books.js';
import { figuresIn, tiesOut } from '../tie-out.js';

const input = z.object({ items: items(explained), policy });

export function routeItems({ items, policy }: z.infer<typeof input>): Items<Routed> {
  return mapItems(items, (item) => ({ ...item, approver: approverOf(item, policy) }));
}

function approverOf({ variance }: Explained, { threshold, escalation }: Policy): Routed['approver'] {
  const size = new Big(variance).abs();
  return size.gt(escalation) ? 'cfo' : size.gt(threshold) ? 'controller' : null;
}

export const route = defineWorker({
  agent: 'router',
  version: '1',
  description: 'Sends each variance to the approver that its size calls for',
  input,
  output: items(routed),
  run: routeItems,
  check({ items, policy }, output) {
    const [id] = Object.entries(output).find(([, item]) => item.approver !== approverOf(item, policy)) ?? [];
    return id ? `${id} is not routed as the policy says` : tiesOut(output, figuresIn(items), policy, items);
  },
});
