import { describe, expect, it, onTestFinished } from 'vitest';
import { blame, dispute, openCustody } from '../../src/index.js';
import { freshSqlite } from '../support/stores.js';

const namesIn = ({ causes }) => causes.map(({ agent, step, kind }) => [agent, step, kind]);

async function opened() {
  const custody = await openCustody(await freshSqlite());
  onTestFinished(() => custody.close());
  const run = (work, content = 'Quote it') =>
    custody.run({ person: 'alice', agent: 'lead', trigger: { content } }, async (lead) => {
      await lead.reply({ total: await work(lead) });
      return lead.id;
    });
  const inquire = async (id) => {
    await dispute(custody, id, { field: 'total', value: 1174 });
    return blame(custody, id);
  };
  return { custody, run, inquire };
}

const PLACES = {
  'record "price"': {
    put: (agent, price) => agent.state.write('price', { price }, { basedOn: 0 }),
    take: async (agent) => (await agent.state.read('price')).value.price,
  },
  'fact about "acme"': {
    put: (agent, price) =>
      agent.memory.remember({ subject: 'acme', content: { price }, source: { document: 'list.pdf', version: '1' } }),
    take: async (agent) => (await agent.memory.recall('acme'))[0].content.price,
  },
  'note "price"': {
    put: (agent, price) => agent.memory.set('price', { price }),
    take: async (agent) => (await agent.memory.get('price')).price,
  },
};
const record = PLACES['record "price"'];
const fact = PLACES['fact about "acme"'];

const quote = (lead, take) =>
  lead.delegate({ agent: 'quoter' }, async (quoter) => {
    const total = await take(quoter);
    await quoter.reply({ total });
    return total;
  });

describe('blame of a value that passed through state or memory', () => {
  it.each(Object.entries(PLACES))('names who stored the %s, and not who read it', async (label, { put, take }) => {
    const { run, inquire } = await opened();
    const found = await inquire(
      await run(async (lead) => {
        await lead.delegate({ agent: 'pricer' }, (pricer) => put(pricer, 4711));
        return quote(lead, take);
      }),
    );
    expect(namesIn(found)).toEqual([['pricer', label, 'input']]);
    expect(found.carriers.map(({ step }) => step)).toEqual(['quoter', 'lead']);
  });

  it('takes what another run stored for a source, and names that run', async () => {
    const { run, inquire } = await opened();
    const earlier = await run((lead) => fact.put(lead, 4711));
    const found = await inquire(await run((lead) => quote(lead, fact.take)));
    expect(namesIn(found)).toEqual([[null, 'fact about "acme"', 'source']]);
    expect(found.causes[0]?.message).toContain(`lead stored in run ${earlier}`);
  });

  it('goes on past agents that stored what they had been given', async () => {
    const { run, inquire } = await opened();
    const found = await inquire(
      await run(async (lead) => {
        await lead.delegate({ agent: 'reader' }, (reader) => reader.reply({ price: 4711 }));
        await lead.delegate({ agent: 'filer', task: { price: 4711 } }, (filer) => fact.put(filer, 4711));
        await lead.delegate({ agent: 'copier' }, async (copier) => record.put(copier, await fact.take(copier)));
        return quote(lead, record.take);
      }),
    );
    expect(namesIn(found)).toEqual([['reader', 'reader', 'step']]);
  });

  it('finds the trigger behind a stored value', async () => {
    const { run, inquire } = await opened();
    const id = await run(async (lead) => {
      await record.put(lead, 4711);
      return quote(lead, record.take);
    }, 'Quote 4711');
    expect(namesIn(await inquire(id))).toEqual([[null, 'trigger', 'source']]);
  });

  it('names a reader that changed the value, or that read it only afterwards', async () => {
    const { run, inquire } = await opened();
    await run((lead) => record.put(lead, 4711));
    const changed = await run((lead) => quote(lead, async (quoter) => (await record.take(quoter)) + 1));
    const late = await run((lead) =>
      lead.delegate({ agent: 'quoter' }, async (quoter) => {
        await quoter.reply({ total: 4711 });
        return record.take(quoter);
      }),
    );
    for (const id of [changed, late]) expect(namesIn(await inquire(id))).toEqual([['quoter', 'quoter', 'step']]);
  });

  it("follows a tool's argument", async () => {
    const { custody, run } = await opened();
    const id = await run(async (lead) => {
      await lead.delegate({ agent: 'pricer' }, (pricer) => record.put(pricer, 4711));
      await lead.delegate({ agent: 'payer' }, async (payer) => {
        const cents = await record.take(payer);
        await payer.tool('pay', async (_, { id }) => dispute(custody, id, { field: 'cents' }))({ cents });
      });
    });
    expect(namesIn(await blame(custody, id))).toEqual([['pricer', 'record "price"', 'input']]);
  });

  it('names a retry that doubled a write to state, with or without a dispute', async () => {
    const { custody, run, inquire } = await opened();
    const id = await run(async (lead) => {
      await lead.delegate({ agent: 'poster' }, async (poster) => {
        for (const attempt of [1, 2]) {
          const { value = { price: 0 }, version } = await poster.state.read('price');
          await poster.state.write('price', { price: value.price + 1174 }, { basedOn: version, attempt });
        }
      });
      return quote(lead, record.take);
    });
    const retry = [[null, 'retry of record "price"', 'retry']];
    expect(namesIn(await blame(custody, id))).toEqual(retry);
    expect(namesIn(await inquire(id))).toEqual(retry);
  });
});
