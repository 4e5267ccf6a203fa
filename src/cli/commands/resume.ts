import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { Transport } from '../../operations/operation.js';
import { resume } from '../../operations/orders.js';
import { getSubject } from '../../operations/status.js';
import { withTransport } from '../access/transport.js';
import { optionsOf } from '../options.js';
import type { Acting } from '../shared/acting.js';
import { orderCommand, printOrder } from '../shared/ordering.js';

type Target = { readonly grant?: string; readonly run?: string; readonly agent?: string; readonly all?: true };

export function define(program: Command): void {
  const command = orderCommand(program, 'resume', 'lift a suspension or, with nothing named, the stop')
    .argument('[id]', 'a grant, a run, or the id that `stop` or `suspend` printed')
    .option('--agent <name>', 'resume this agent or, if it was revoked, let it be given new grants')
    .option('--all', 'lift the stop; other suspensions stay');
  command.action((id: string | undefined) => {
    const options = optionsOf<Acting & Target>(command);
    const { agent, all, reason, as } = options;
    if ([id, agent, all].filter((named) => named !== undefined).length > 1) {
      throw new CustodyError('invalid-input', 'Name one thing to resume: an id, --agent NAME or --all.');
    }
    return withTransport(options, 'write', async (transport) => {
      const named: Target = agent === undefined ? { all: true } : { agent };
      const target = id === undefined ? named : await targetOf(transport, id);
      const given = await transport.call(resume, { ...target, reason, as });
      const { type, id: subject } = given.subject;
      await printOrder(
        options,
        given,
        target.all ? 'Lifted the stop.' : `Resumed the ${type} ${target.agent ?? subject}.`,
      );
    });
  });
}

async function targetOf(transport: Transport, reference: string): Promise<Target> {
  const { type, id } = await transport.call(getSubject, { reference });
  if (type === 'tenant') return { all: true };
  if (type === 'person') throw new CustodyError('conflict', 'To enable a person again, run `custody person add NAME`.');
  if (type === 'token') throw new CustodyError('conflict', 'That token was revoked, which is final. Make a new one.');
  return { [type]: id };
}
