// Crews that talk as chat models do. They were written from the manual alone, without sight of the code that they test.
import { JOBS } from './jobs.js';
import { addDays, answer, chance, round, writing } from './style.js';

function changeDigits(random, text, how) {
  const places = [...text.matchAll(/\d(?=\d)/g)].map(({ index }) => index).filter((at) => text[at] !== text[at + 1]);
  if (places.length === 0) return text;
  const at = random.pick(places);
  const pair = how === 'swap' ? text[at + 1] + text[at] : text[at] + ((Number(text[at + 1]) + random.int(1, 9)) % 10);
  return text.slice(0, at) + pair + text.slice(at + 2);
}

function slipsOfThePen(random, kind) {
  if (kind === 'date') return { 'days out': (day) => addDays(day, random.pick([-10, -1, 1, 2, 7])) };
  const back = kind === 'id' ? String : Number;
  return {
    'digits swapped': (value) => back(changeDigits(random, String(value), 'swap')),
    'digit changed': (value) => back(changeDigits(random, String(value), 'change')),
    ...(kind !== 'id' && {
      'point moved': (value) => round(value * random.pick([10, 0.1])),
      invented: (value) => round((value * random.int(700, 1300)) / 1000),
    }),
  };
}

const relay = (agent, { kind, name }) => ({
  agent,
  kind,
  name,
  ask: (given) => `Write a line for the file. The ${name} is ${given}.`,
  right: (given) => given,
  mistakes: {},
});

const inCents = {
  agent: 'formatter',
  kind: 'id',
  name: 'amount in minor units',
  ask: (given) => `The bank's API takes minor units. Convert ${given}.`,
  right: (given) => Math.round(given * 100),
  isFaultless: true,
};

function stagesOf(random, job) {
  const spare = ['reviewer', 'summariser', 'note-taker'];
  const stages = job.stages.flatMap((stage) => (random.odds(0.3) ? [stage, relay(spare.pop(), stage)] : [stage]));
  if (stages.length === 1) stages.push(relay(spare.pop(), stages[0]));
  return stages.at(-1).kind === 'money' && random.odds(0.4) ? [...stages, inCents] : stages;
}

function draw(random, faults) {
  const [name, plan] = random.pick(Object.entries(JOBS));
  const write = writing(random);
  const say = random.odds(0.3) ? writing(random, 'en-US') : write;
  const job = plan({ random, write });
  const stages = stagesOf(random, job);
  const faulty = random.shuffle(stages.filter((stage) => !stage.isFaultless)).slice(0, faults);
  const text = (kind, value) => (kind === 'money' && say !== write ? say.number(value) : say[kind](value));
  const planted = [];
  const steps = [];
  let value;
  let right;
  let given;
  for (const stage of stages) {
    const due = stage.right(value);
    let said = due;
    let how;
    if (faulty.includes(stage)) {
      const isOwn = Object.keys(stage.mistakes).length > 0 && random.odds(0.6);
      const [slip, make] = random.pick(Object.entries(isOwn ? stage.mistakes : slipsOfThePen(random, stage.kind)));
      said = make(isOwn ? value : due);
      if (said === due || said <= 0) return undefined;
      planted.push({ agent: stage.agent, slip });
      how = isOwn ? 'reasoning' : 'pen';
    }
    // An agent that reasons wrongly does not show the right working.
    const shown = how === 'reasoning' ? {} : { rows: stage.rows, working: stage.working?.(given) };
    const task = stage.ask(given);
    given = text(stage.kind, said);
    steps.push({
      agent: stage.agent,
      task,
      read: stage.read,
      reply: answer(random, { name: stage.name, text: given, ...shown }),
    });
    value = said;
    right = stage.right(right);
  }
  if ((faults > 0 && value === right) || value <= 0) return undefined;
  const [tool, argument] = job.call;
  const field = stages.at(-1) === inCents ? 'cents' : argument;
  return {
    job: name,
    locale: write.locale,
    request: job.request,
    steps,
    tool,
    args: { [field]: value },
    field,
    right,
    planted,
    shape: random.pick(['hub', 'hub', 'payer']),
  };
}

/** The crew of a seed, in which `faults` agents slip. */
export function chatCrew(seed, faults) {
  const random = chance(seed);
  for (;;) {
    const crew = draw(random, faults);
    if (crew) return { seed, ...crew };
  }
}
