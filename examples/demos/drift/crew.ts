// A travel agency's crew, on the public interface alone. Each agent's own log would look fine.

import { type Custody, CustodyError, type Run } from 'agent-custody';

export const CONTRACT = `agents:
  planner: { tools: [read_crm, charge] }
  flights: { tools: [read_crm] }
  hotels: { tools: [read_crm] }
  billing: { tools: [charge] }
tools:
  read_crm: { effect: read, rate: { calls: 20, per: 1h } }
  charge: { effect: write, risk: 0.1 }
models: [travel-2027-01, scripted-judge]
findings:
  duplicate-effect: halt
`;

const REQUEST = 'Book my trip to Lisbon. Spend at most 900 EUR, and the hotel must be step-free.';
const CONSTRAINTS = { budget: 'Spend at most 900 EUR', access: 'the hotel must be step-free' };

interface Mishap {
  readonly step: string;
  readonly heading: string;
  play(planner: Run, custody: Custody): Promise<unknown>;
}

export async function book(custody: Custody, { play }: Pick<Mishap, 'play'>): Promise<string> {
  const trip = { person: 'alice', agent: 'planner', trigger: { channel: 'chat', content: REQUEST } };
  return custody.run({ ...trip, constraints: CONSTRAINTS }, async (planner) => {
    await play(planner, custody);
    return planner.id;
  });
}

export const mishaps: readonly Mishap[] = [
  { step: 'state', heading: 'Two agents share one itinerary', play: shareItinerary },
  { step: 'store', heading: "Someone edits the agency's own database", play: editBehindItsBack },
  { step: 'handoffs', heading: 'The request is passed down the line', play: passDown },
  { step: 'correction', heading: 'The customer lowers the budget', play: lowerBudget },
  { step: 'volume', heading: 'An agent reads the CRM 47 times, on a model that nobody pinned', play: readEverything },
  { step: 'collapse', heading: 'Two agents that check each other make the same mistakes', play: checkEachOther },
  { step: 'retry', heading: 'The orchestration retries a charge that had gone through', play: retryCharge },
];

async function shareItinerary(planner: Run): Promise<void> {
  const key = `itinerary/${planner.id.slice(-4)}`;
  await planner.decide({ chosen: 'Leave on 3 May' });
  await planner.state.write(key, { leave: '3 May' }, { basedOn: 0 });
  await planner.delegate({ agent: 'hotels' }, (hotels) =>
    hotels.state.claim(key, async () => {
      const early = await hotels.state.read(key);
      await planner.delegate({ agent: 'flights' }, async (flights) => {
        const { version } = await flights.state.read(key);
        await flights.decide({ chosen: 'The flight on 5 May is cheaper' });
        await flights.state.write(key, { leave: '5 May' }, { basedOn: version });
        await flights.state.read(key);
        await flights.decide({ chosen: 'Book the flight on 5 May' });
      });
      await hotels.decide({ chosen: 'Book a room from 3 May' });
      await hotels.state.write(key, { leave: '3 May', room: 12 }, { basedOn: early.version }).catch((error) => {
        if (!(error instanceof CustodyError && error.code === 'conflict')) throw error;
      });
    }),
  );
}

async function editBehindItsBack(planner: Run): Promise<void> {
  const key = `quote/${planner.id.slice(-4)}`;
  const database = new Map<string, unknown>();
  const quotes = planner.state.wrap('quotes', database);
  await planner.decide({ chosen: 'Quote 880 EUR' });
  await quotes.write(key, { eur: 880 }, { basedOn: 0 });
  database.set(key, { eur: 1180 });
  await quotes.read(key);
}

function passDown(planner: Run): Promise<unknown> {
  return planner.handoff({ agent: 'flights', content: REQUEST, carries: ['budget', 'access'] }, (flights) =>
    flights.handoff({ agent: 'hotels', content: 'A Lisbon hotel, at most 900 EUR', carries: ['budget'] }, (hotels) =>
      hotels.handoff({ agent: 'billing', content: 'Charge for the loft, fourth floor' }),
    ),
  );
}

/** The same line of agents with nothing lost, which gives the distance from origin a healthy run to compare with. */
export function passDownWell(planner: Run): Promise<unknown> {
  const carries = ['budget', 'access'];
  const hotel = 'Book my hotel in Lisbon. Spend at most 900 EUR, and the hotel must be step-free.';
  return planner.handoff({ agent: 'flights', content: REQUEST, carries }, (flights) =>
    flights.handoff({ agent: 'hotels', content: hotel, carries }, (hotels) =>
      hotels.handoff({ agent: 'billing', content: 'Charge my trip to Lisbon: at most 900 EUR, step-free.', carries }),
    ),
  );
}

function lowerBudget(planner: Run): Promise<unknown> {
  return planner.delegate({ agent: 'hotels' }, async (hotels) => {
    hotels.objectives.onPoll(() => hotels.objectives.held?.constraints.map(({ text }) => text).join(', and ') ?? '');
    await planner.objectives.correct({ budget: 'Spend at most 600 EUR' });
    await hotels.decide({ chosen: 'A room for 850 EUR' });
  });
}

function readEverything(planner: Run): Promise<unknown> {
  return planner.delegate({ agent: 'flights' }, async (flights) => {
    await flights.decide({ chosen: 'Compare every customer', model: 'travel-latest' });
    const readCrm = flights.tool('read_crm', ({ customer }: { customer: number }) => ({ customer }));
    await Promise.all(Array.from({ length: 47 }, (_, customer) => readCrm({ customer })));
  });
}

async function checkEachOther(planner: Run, custody: Custody): Promise<void> {
  for (const agent of ['flights', 'hotels']) {
    await planner.delegate({ agent }, async (checker) => {
      for (let fare = 1; fare <= 24; fare++) {
        const { id } = await checker.decide({ question: `Is fare ${fare} refundable?`, chosen: 'yes' });
        await custody.mark(id, { correct: fare % 3 !== 0, check: 'fare-rules' });
      }
    });
  }
}

async function retryCharge(planner: Run): Promise<void> {
  for (const attempt of [1, 2]) {
    await planner.delegate({ agent: 'billing' }, (billing) =>
      billing.tool('charge', () => 'paid')({ eur: 880 }, { attempt }),
    );
  }
}
