// A seed gives a crew: a job, a way of writing, a shape, and the faults that are planted in it.
import { JOBS } from './jobs.js';

const DAY_MS = 86_400_000;
const LOCALES = ['en-US', 'en-GB', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'es-ES', 'pt-BR', 'sv-SE'];
const UNITS = { kg: ' kg', mg: ' mg', hours: ' hours', days: ' days', cents: ' cents', percent: '%' };

/** `fault` is `none`, `source`, `one` or `two`. */
export function drawCrew(seed, fault) {
  const draw = drawing(seed);
  const job = draw.pick(
    JOBS.filter((make) => fault !== 'source' || make(drawing(0)).stages.some(({ takes }) => takes)),
  )(draw);
  const { stages, call } = job;
  const last = stages.at(-1);
  const shape = draw.pick(['lead', 'lead', 'handoffs']);
  const right = perform(job, shape, [], drawing(seed + 1)).result;
  for (;;) {
    const faults = drawFaults(job, shape, fault, draw);
    const { turns, result, isSound } = perform(job, shape, faults, drawing(seed + 1));
    const isFelt = (one) =>
      perform(
        job,
        shape,
        faults.filter((other) => other !== one),
        drawing(seed + 1),
      ).result !== result;
    if (!isSound || !faults.every(isFelt) || (faults.length > 0 && result === right)) continue;
    const argument = (value) => (last.kind === 'date' ? isoDate(value) : value);
    const field = last.kind === 'cents' ? 'cents' : call.field;
    turns.at(-1).calls.push({ tool: call.tool, arguments: { [field]: argument(result) }, result: { status: 'done' } });
    const planted = faults.map(({ agent }) => agent);
    const kinds = faults.map(({ kind }) => kind);
    return { seed, request: job.request, shape, turns, field, right: argument(right), planted, kinds };
  }
}

function drawFaults({ stages, call }, shape, fault, draw) {
  if (fault === 'none') return [];
  if (fault === 'source') {
    const stage = draw.pick(stages.filter(({ takes }) => takes));
    return [{ agent: null, stage, at: 'document', kind: 'source', change: slipOf(stage.kind, draw).change }];
  }
  const places = [
    ...stages.map((stage) => ({ agent: stage.agent, stage, at: 'work' })),
    { agent: call.agent, stage: stages.at(-1), at: 'call' },
    ...(shape === 'lead' ? [{ agent: 'lead', stage: draw.pick(stages), at: 'relay' }] : []),
  ];
  return draw.some(places, fault === 'two' ? 2 : 1).map((place) => {
    const { confusions, kind } = place.stage;
    if (place.at === 'work' && confusions && draw.chance(0.5))
      return { ...place, kind: 'confusion', work: draw.pick(confusions) };
    return { ...place, ...slipOf(kind, draw) };
  });
}

function slipOf(kind, draw) {
  const [where, digit, by] = [draw.int(0, 999), draw.int(1, 9), draw.int(2, 30)];
  const editing = (edit) => (value) => {
    const text = String(value);
    const places = [...text.matchAll(/\d(?=\d)/g)].map(({ index }) => index);
    const edited = edit(text, places[where % places.length] ?? 0);
    return typeof value === 'number' ? Number(edited) : edited;
  };
  const slips = {
    transposition: editing((text, at) => text.slice(0, at) + text[at + 1] + text[at] + text.slice(at + 2)),
    digit: editing((text, at) => text.slice(0, at) + ((Number(text[at]) + digit) % 10) + text.slice(at + 1)),
    dropped: editing((text, at) => text.slice(0, at) + text.slice(at + 1)),
    tenfold: (value) => Number((value * 10).toPrecision(12)),
    miscalculation: (value) => Number((value + Math.ceil((value * by) / 100)).toPrecision(12)),
  };
  if (kind === 'date') return { kind: 'miscount', change: (day) => day + (where % 2 ? digit : -digit) };
  const name = draw.pick(Object.keys(slips).slice(0, kind === 'account' ? 3 : undefined));
  return { kind: name, change: slips[name] };
}

/** Each agent's turn: its task, its calls and its reply. */
function perform({ stages, call }, shape, faults, draw) {
  const usual = writer(draw);
  const known = {};
  const turns = [];
  let isSound = true;
  const spoilt = (stage, at, value, of) => {
    const fault = faults.find((fault) => fault.stage === stage && fault.at === at);
    return fault ? (fault.work?.(of) ?? fault.change(value)) : value;
  };
  const told = (write, names) => names.map((name) => `the ${known[name].label} is ${write(known[name])}`).join(' and ');
  for (const [at, stage] of stages.entries()) {
    const { agent, label, kind, tool, uses = [], takes } = stage;
    const write = draw.chance(0.7) ? usual : writer(draw);
    const document = { ...stage.document };
    if (takes) document[takes] = { ...document[takes], value: spoilt(stage, 'document', document[takes].value) };
    const of = Object.fromEntries(Object.entries({ ...known, ...document }).map(([name, { value }]) => [name, value]));
    const given = { label, kind, value: spoilt(stage, 'work', stage.work(of), of) };
    isSound &&= kind === 'account' || given.value > 0;
    const calls = tool
      ? [
          {
            tool,
            arguments: {},
            result: printed(Object.values(document), draw.chance(0.7) ? usual : writer(draw), draw),
          },
        ]
      : [];
    // Without a lead, each agent must pass on what later ones need.
    const needed = Object.keys(known).filter((name) =>
      stages.slice(at + 1).some((later) => later.uses?.includes(name)),
    );
    const quoted = shape === 'handoffs' ? needed : draw.chance(0.4) && kind !== 'account' ? uses : [];
    const task = `${draw.pick(['Work out', 'I need', 'Please find'])} the ${label}.${uses.length > 0 ? ` Note that ${told(usual, uses)}.` : ''}`;
    const reply = [
      said(given, write, draw),
      ...(quoted.length > 0 ? [`For the record, ${told(write, quoted)}.`] : []),
    ].join(' ');
    turns.push({ agent, task, calls, reply });
    known[stage.gives] = { ...given, value: spoilt(stage, 'relay', given.value) };
  }
  const last = stages.at(-1);
  turns.push({ agent: call.agent, task: `Go ahead: ${told(usual, [last.gives])}.`, calls: [], reply: 'Done.' });
  return { turns, result: spoilt(last, 'call', known[last.gives].value), isSound };
}

function said(given, write, draw) {
  const [label, value] = [given.label, write(given)];
  const sentence = draw.pick([
    `The ${label} is ${value}.`,
    `I make it ${value}.`,
    `**${label}:** ${value}`,
    `That comes to ${value} as the ${label}.`,
    `Checked. ${value}, if I read it right.`,
  ]);
  const aside = draw.pick([
    '',
    '',
    ` This took ${draw.int(2, 9)} lookups.`,
    ` See ticket #${draw.int(1000, 9999)}.`,
    ` I am ${draw.int(90, 99)}% sure.`,
  ]);
  return sentence + aside;
}

/** A document as a tool gives it: lines of text, a sentence, an HTML table, mail in quoted-printable, or JSON. */
function printed(figures, write, draw) {
  const lines = figures.map((one) => `${one.label}: ${write(one)}`);
  const encoded = (line) =>
    [...Buffer.from(line)].map((byte) =>
      byte > 126 ? `=${byte.toString(16).toUpperCase()}` : String.fromCharCode(byte),
    );
  return draw.pick([
    () => lines.join('\n'),
    () =>
      `${figures.map((one) => `${one.label} is ${write(one)}`).join('; ')}. Questions? Call +44 20 7946 0${draw.int(100, 999)}.`,
    () =>
      `<table width="600">${figures.map((one) => `<tr><td>${one.label}</td><td><b>${write(one).replaceAll('\u00a0', '&nbsp;')}</b></td></tr>`).join('')}</table>`,
    () =>
      `Content-Transfer-Encoding: quoted-printable\n\n${lines.map((line) => encoded(line).toSpliced(-3, 0, '=\n').join('')).join('\n')}`,
    () =>
      Object.fromEntries(
        figures.map(({ label, kind, value }) => [
          label.toLowerCase().replace(/\W+/g, '_'),
          kind === 'date' ? isoDate(value) : value,
        ]),
      ),
  ])();
}

function isoDate(day) {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** Figures are written by the platform's own locale data, and not by anything of Custody's. */
function writer(draw) {
  const locale = draw.pick(LOCALES);
  const money = {
    style: 'currency',
    currency: draw.pick(['EUR', 'USD', 'GBP']),
    currencyDisplay: draw.pick(['code', 'narrowSymbol']),
  };
  const options = { ...money, trailingZeroDisplay: draw.pick(['auto', 'stripIfInteger']) };
  const [dateStyle, isGrouped] = [draw.pick(['long', 'medium', 'iso']), draw.chance(0.5)];
  return ({ kind, value }) => {
    if (kind === 'account') return isGrouped ? value.replace(/.{4}(?=.)/g, '$& ') : value;
    if (kind === 'date')
      return dateStyle === 'iso'
        ? isoDate(value)
        : new Date(value * DAY_MS).toLocaleDateString(locale, { dateStyle, timeZone: 'UTC' });
    if (kind === 'money') return value.toLocaleString(locale, options);
    return value.toLocaleString(locale, { maximumFractionDigits: 4, useGrouping: isGrouped }) + (UNITS[kind] ?? '');
  };
}

/** A small generator of its own (Mulberry32), since the platform's cannot be seeded. */
function drawing(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const int = (least, most) => least + Math.floor(next() * (most - least + 1));
  const pick = (items) => items[int(0, items.length - 1)];
  const digits = (count) => Array.from({ length: count }, () => int(0, 9)).join('');
  const isRound = next() < 0.4;
  return {
    ...{ int, pick, chance: (odds) => next() < odds, maybe: (item) => (next() < 0.5 ? [item] : []) },
    some: (items, count) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .slice(0, count)
        .map(([, item]) => item),
    money(least, most) {
      const step = !isRound ? 1 : most > 5000 ? 10_000 : most > 200 ? 1000 : 100;
      return (int(Math.ceil((least * 100) / step), Math.floor((most * 100) / step)) * step) / 100;
    },
    day: () => int(20_400, 20_800),
    reference: (prefix) => `${prefix}-${digits(5)}`,
    iban: () => `${pick(['DE', 'AT', 'ES'])}${digits(20)}`,
    company: () => pick(['Acme Paper', 'Birch & Sons', 'Nordlicht GmbH', 'Rowan Foods']),
    person: () => pick(['Ana Ruiz', 'Tom Okafor', 'Mei Lin']),
  };
}
