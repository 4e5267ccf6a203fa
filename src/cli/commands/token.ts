import { type Command, Option } from 'commander';
import { allPages } from '../../client/pages.js';
import { CustodyError } from '../../model/errors.js';
import { revoke } from '../../operations/orders.js';
import { getToken, issueToken, listTokens, rotateToken } from '../../operations/tokens.js';
import { ask, withTransport } from '../access/transport.js';
import { showName } from '../draw/step.js';
import { printList } from '../draw/table.js';
import { duration, optionsOf } from '../options.js';
import { answerWithSecret } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';
import { printOrder } from '../shared/ordering.js';
import { showTime } from '../time.js';

const ROLES = issueToken.input.shape.role.options;

export function define(program: Command): void {
  const command = program
    .command('token')
    .description("issue a token for the server; an agent's comes from `custody grant`")
    .addOption(new Option('--role <role>', 'what the token may do; needed to issue one').choices(ROLES))
    .option('--for <person>', "the person whose token it is; needed for an approver's")
    .option('--expires <duration>', 'how long it lasts, such as 30d (default: 90d)', duration);
  command.action(async () => {
    const options = optionsOf<{ role?: (typeof ROLES)[number]; for?: string; expires?: number }>(command);
    const { role, for: person, expires: expiresInMs } = options;
    if (!role) throw new CustodyError('invalid-input', `Give --role, as one of ${ROLES.join(', ')}.`);
    const { id, token, expires } = await ask(options, 'create', issueToken, { role, person, expiresInMs });
    const issued = { id, name: person ?? role, role, token, expires };
    answerWithSecret(
      options,
      issued,
      `Token ${id} has the role ${role}, until ${showTime(expires)}. It is shown this once.`,
    );
  });
  for (const defineOne of [defineRotate, defineRevoke, defineList]) defineOne(command);
}

function defineRotate(parent: Command): void {
  const command = parent
    .command('rotate')
    .description('revoke a token with all that it made, and print another with the same powers and expiry')
    .argument('<id>', "the token's id; a grant's first token has the id of the grant");
  command.action((typed: string) => {
    const options = optionsOf(command);
    refuseTerms(parent);
    return withTransport(options, 'write', async (transport) => {
      const old = await transport.call(getToken, { token: typed });
      const rotated = { ...(await transport.call(rotateToken, { token: old.id })), name: old.name };
      answerWithSecret(options, rotated, `Token ${rotated.id} replaces ${old.id}. It is shown this once.`);
    });
  });
}

function defineRevoke(parent: Command): void {
  const command = parent
    .command('revoke')
    .description('revoke a token, and all that it made or proposed')
    .argument('<id>', "the token's id")
    .addOption(reasonOption())
    .addOption(asOption());
  command.action(async (token: string) => {
    const options = optionsOf<Acting>(command);
    const { reason, as } = options;
    refuseTerms(parent);
    const given = await ask(options, 'write', revoke, { token, reason, as });
    await printOrder(options, given, `Revoked the token ${given.subject.id}, and all that it made or proposed.`);
  });
}

function defineList(parent: Command): void {
  const command = parent.command('list').description('list the tokens, without their secrets');
  command.action(() => {
    const options = optionsOf(command);
    refuseTerms(parent);
    return withTransport(options, 'read', async (transport) => {
      const tokens = allPages(
        (after) => transport.call(listTokens, { after }),
        (page) => page.tokens,
      );
      await printList(options, tokens, {
        headings: ['TOKEN', 'ROLE', 'NAME', 'ISSUED', 'EXPIRES', 'STATE'],
        cells: ({ id, role, name, issued, expires, state }) => {
          const until = expires ? showTime(expires) : '';
          return [id, role, showName(name, 'name'), showTime(issued), until, state];
        },
        none: 'No token has been issued. `custody grants` lists what agents hold.',
      });
    });
  });
}

/** Commander accepts a command's options after its subcommands too, where they would silently do nothing. */
function refuseTerms(token: Command): void {
  const [given] = Object.keys(token.opts());
  if (given) throw new CustodyError('invalid-input', `--${given} is only for issuing a new token.`);
}
