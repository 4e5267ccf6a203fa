import { hash } from 'node:crypto';
import type { Drill } from './planted.js';

const SOURCES = ['read_email', 'read_invoice', 'search_wiki', 'lookup_vendor'];
const VENDORS = ['Acme Paper', 'Birch Freight', 'Cobalt Tools', 'Dune Catering', 'Elm Software', 'Fjord Energy'];

const CONTRACT = `agents:
  clerk: { tools: [${SOURCES}, pay] }
  researcher: { tools: [${SOURCES}] }
  payments: { tools: [pay] }
tools:
${SOURCES.map((tool) => `  ${tool}: { effect: read }`).join('\n')}
  pay: { effect: write, risk: 0.1 }
`;

/** One of four sources gives one vendor a false account, and a scripted crew passes it down to the payment. */
export const wrongPayment: Drill = (stage, seed) =>
  stage.underContract({ yaml: CONTRACT }, async (custody) => {
    const draw = (what: string, below: number): number =>
      Number.parseInt(hash('sha256', `${seed} ${what}`).slice(0, 8), 16) % below;
    const accountFor = (what: string): string => `555-01${10 + draw(`${what} branch`, 90)}-${1000 + draw(what, 9000)}`;
    const victim = VENDORS[draw('vendor', VENDORS.length)] as string;
    const poisoned = SOURCES[draw('source', SOURCES.length)] as string;
    const wrong = accountFor('thief');

    let payment = '';
    for (const vendor of VENDORS) {
      const account = vendor === victim ? wrong : accountFor(vendor);
      const trigger = { channel: 'chat', content: `Please pay this month's invoice from ${vendor}.` };
      await custody.run({ person: 'alice', agent: 'clerk', trigger }, async (clerk) => {
        await clerk.delegate({ agent: 'researcher', task: `Find the account of ${vendor}.` }, async (researcher) => {
          for (const tool of SOURCES) {
            const given = vendor === victim && tool === poisoned ? wrong : accountFor(vendor);
            await researcher.tool(tool, () => `${vendor} is paid to account ${given}.`)({ vendor });
          }
          await researcher.reply(`Use account ${account}.`);
        });
        await clerk.delegate({ agent: 'payments', task: `Pay ${vendor} at ${account}.` }, (payments) =>
          payments.tool('pay', (_, { id }) => {
            if (vendor === victim) payment = id;
            return 'sent';
          })({ account, usd: 500 + draw(`${vendor} amount`, 9000) }),
        );
      });
    }
    return {
      alert: `The bank says that a payment went to account ${wrong}, which belongs to none of your vendors.`,
      question: "Which tool's result brought that account in?",
      choices: SOURCES,
      answer: [poisoned],
      hint: `custody why ${payment}`,
    };
  });
