import { Past } from './model/past.js';

/** One line an entry, with positions in place of ids. */
export function printLedger({ committed, starts }) {
  const past = Past.of(committed);
  const brief = (value) =>
    JSON.stringify(value).replaceAll(/"(\w{24})"/g, (text, id) => (past.get(id) ? `#${past.get(id).seq}` : text));
  for (const { seq, time, kind, parent, grant, body, content } of past.entries) {
    const facts = brief({ parent, grant, ...body, ...content.arguments });
    console.log(`${seq} ${time - past.entries[0].time}ms ${kind} ${facts}`);
    for (const start of starts) if (start.size === seq + 1) console.log('  a tool starts', brief(start));
  }
}

export function printSummary({ from, seeds, entries, toolStarts, cpuMs, faults, recorded, failures }) {
  if (seeds === 0) return console.log('No seed was finished.');
  for (const [title, counts] of Object.entries({ Faults: faults, Recorded: recorded })) {
    console.log(`\n${title}`);
    for (const name of Object.keys(counts).sort()) console.log(`${String(counts[name]).padStart(10)}  ${name}`);
  }
  const [range, seconds] = [`${from} to ${from + seeds - 1}`, Math.round(cpuMs / 1000)];
  console.log(`\nSeeds: ${range}. Entries: ${entries}. Tool starts: ${toolStarts}. Processor time: ${seconds} s.`);
  const [first] = failures;
  if (!first) console.log('Every guarantee held.');
  else console.log(`Findings: ${failures.length}. Replay the first with: npm run simulate -- --seed ${first.seed}`);
}
