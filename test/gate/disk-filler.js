// Calls a tool until the store has refused several times, then prints what ran and what it was told.
import { openCustody } from '../../dist/index.js';

// Left alone, the signal would end the process where a full disk fails the write.
process.on('SIGXFSZ', () => {});
const custody = await openCustody({ ...JSON.parse(process.argv[2]), onWarning() {} });
const [ran, refusals] = [[], []];
await custody.run({ person: 'alice', agent: 'clerk', trigger: {} }, async (run) => {
  const write = run.tool('write', (_, { id }) => ran.push(id));
  while (refusals.length < 5 && ran.length < 1000) {
    await write({ text: 'x '.repeat(20_000) }).catch(({ code, message }) => refusals.push({ code, message }));
  }
});
console.log(JSON.stringify({ ran, refusals }));
