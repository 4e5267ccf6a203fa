// Each job is a line of stages. A stage has a right answer for what it was handed, and the mistakes that tempt it.
import { addDays, paper, round } from './style.js';

const sum = (values) => round(values.reduce((total, value) => total + value, 0));
const someDay = (random) => addDays('2026-01-05', random.int(0, 300));

function lookUp({ random, write }, agent, tool, title, kind, [name, value], others, noise = []) {
  const rows = [[name, value], ...others].map(([label, each]) => [label, write[kind](each)]);
  return {
    agent,
    kind,
    name: name.toLowerCase(),
    read: { tool, result: paper(random, title, random.shuffle([...rows, ...noise])) },
    ask: () => `Open the ${title.toLowerCase()} and tell me the ${name.toLowerCase()}.`,
    right: () => value,
    mistakes: { 'wrong figure': () => random.pick(others)[1] },
  };
}

function addUp({ random, write }, agent, tool, title, kind, name, lines) {
  const values = lines.map(([, value]) => value);
  const rows = lines.map(([label, value]) => [label, write[kind](value)]);
  return {
    agent,
    kind,
    name,
    rows,
    read: { tool, result: paper(random, title, [['Reference', `R-${random.digits(6)}`], ...rows]) },
    ask: () => `Please work out the ${name} from the ${title.toLowerCase()}.`,
    right: () => sum(values),
    mistakes: {
      'one line': () => random.pick(values),
      'line left out': () => sum(random.shuffle(values).slice(1)),
      'line counted twice': () => sum([...values, random.pick(values)]),
    },
  };
}

/** A stage that applies one figure of its own document to what it was handed. */
function apply({ random }, { agent, tool, title, kind, name, ask, show, term, others, sign, work, wrongly }) {
  const rows = [term, ...others].map(([label, value]) => [label, show(value)]);
  return {
    agent,
    kind,
    name,
    read: { tool, result: paper(random, title, random.shuffle(rows)) },
    ask,
    right: (given) => work(given, term[1]),
    working: (given) => `${given} ${sign} ${show(term[1])}`,
    mistakes: {
      'wrong figure': (given) => work(given, random.pick(others)[1]),
      ...(wrongly && { 'wrong operation': (given) => wrongly(given, term[1]) }),
    },
  };
}

const times = (a, b) => round(a * b);
const minus = (a, b) => round(a - b);
const plus = (a, b) => round(a + b);
const share = (a, rate) => round((a * rate) / 100);
const less = (a, rate) => round(a - (a * rate) / 100);
const percent =
  ({ write }) =>
  (rate) =>
    `${write.number(rate)}%`;

function legalBill(crew) {
  const { random, write } = crew;
  const work = [
    'Drafting the defence',
    'Call with counsel',
    'Disclosure review',
    'Witness interview',
    'Hearing bundle',
  ];
  const lines = work.slice(0, random.int(3, 5)).map((label) => [label, random.int(12, 140) / 10]);
  return {
    request: `Bill the client for matter ${random.digits(4)}-${random.digits(3)}.`,
    call: ['raise_invoice', 'amount'],
    stages: [
      addUp(crew, 'timekeeper', 'get_timesheet', 'Timesheet', 'number', 'number of billable hours', lines),
      apply(crew, {
        agent: 'biller',
        tool: 'get_engagement',
        title: 'Engagement letter',
        kind: 'money',
        name: 'fee',
        ask: (given) => `Price ${given} hours at the associate rate.`,
        show: write.money,
        term: ['Associate, hourly', random.int(48, 70) * 5],
        others: [
          ['Partner, hourly', random.int(90, 140) * 5],
          ['Paralegal, hourly', random.int(22, 36) * 5],
        ],
        sign: '×',
        work: times,
      }),
      apply(crew, {
        agent: 'cashier',
        tool: 'get_trust_account',
        title: 'Client account',
        kind: 'money',
        name: 'balance due',
        ask: (given) => `Fees come to ${given}. Take off the retainer that we still hold.`,
        show: write.money,
        term: ['Retainer held', random.amount(100, 290)],
        others: [['Retainer first paid', random.int(6, 8) * 50]],
        sign: '−',
        work: minus,
        wrongly: plus,
      }),
    ],
  };
}

function settlement(crew) {
  const { random, write } = crew;
  const gross = random.int(80, 900) * 250;
  return {
    request: 'The case has settled. Send the client her share.',
    call: ['disburse', 'amount'],
    stages: [
      lookUp(
        crew,
        'paralegal',
        'read_agreement',
        'Settlement agreement',
        'money',
        ['Settlement sum', gross],
        [
          ['Sum first claimed', gross + random.int(20, 200) * 500],
          ['Earlier offer', gross - random.int(4, 30) * 250],
        ],
        [
          ['Signed', write.date(someDay(random))],
          ['Clause', '14.2'],
        ],
      ),
      apply(crew, {
        agent: 'fee-clerk',
        tool: 'get_fee_terms',
        title: 'Fee terms',
        kind: 'money',
        name: 'sum after our fee',
        ask: (given) => `We recovered ${given} before trial. What is left after our contingency fee?`,
        show: percent(crew),
        term: ['Before trial', random.pick([25, 30, 33])],
        others: [
          ['At trial', 40],
          ['On appeal', 45],
        ],
        sign: 'less',
        work: less,
        wrongly: share,
      }),
      apply(crew, {
        agent: 'lien-clerk',
        tool: 'get_liens',
        title: 'Lien register',
        kind: 'money',
        name: 'net to the client',
        ask: (given) => `Deduct the agreed hospital lien from ${given}.`,
        show: write.money,
        term: ['Lien, as agreed', random.amount(400, 1500)],
        others: [['Lien, as first filed', random.amount(1600, 2900)]],
        sign: '-',
        work: minus,
        wrongly: plus,
      }),
    ],
  };
}

function dose(crew) {
  const { random, write } = crew;
  const weight = random.int(110, 420) / 10;
  const doses = random.pick([2, 3, 4]);
  return {
    request: `Order the antibiotic for the child in bed ${random.int(2, 28)}.`,
    call: ['order_medication', 'dose_mg'],
    stages: [
      lookUp(
        crew,
        'chart-reader',
        'get_chart',
        'Chart',
        'number',
        ['Weight today in kg', weight],
        [
          ['Weight last year in kg', round(weight - random.int(15, 40) / 10)],
          ['Weight today in lb', round(weight * 2.2046, 1)],
        ],
        [
          ['BP', `${random.int(90, 115)}/${random.int(55, 75)}`],
          ['Temperature', `${write.number(random.int(375, 398) / 10)} °C`],
        ],
      ),
      apply(crew, {
        agent: 'pharmacist',
        tool: 'get_formulary',
        title: 'Formulary',
        kind: 'number',
        name: 'daily dose in mg',
        ask: (given) => `The patient weighs ${given} kg. What is the standard daily dose?`,
        show: (rate) => `${rate} mg/kg/day`,
        term: ['Standard', random.pick([25, 40, 45])],
        others: [['Severe infection', random.pick([80, 90])]],
        sign: '×',
        work: times,
      }),
      {
        agent: 'scheduler',
        kind: 'number',
        name: 'single dose in mg',
        ask: (given) => `Split ${given} mg a day into ${doses} equal doses, for 7 days.`,
        right: (given) => round(given / doses, 1),
        working: (given) => `${given} mg ÷ ${doses}`,
        mistakes: { 'wrong operation': (given) => times(given, doses), 'step left out': (given) => given },
      },
    ],
  };
}

function healthClaim(crew) {
  const { random, write } = crew;
  const allowed = random.amount(1200, 9000);
  return {
    request: `Adjudicate claim CLM-${random.digits(7)} and pay the provider.`,
    call: ['pay_provider', 'amount'],
    stages: [
      lookUp(
        crew,
        'intake',
        'get_claim',
        'Claim',
        'money',
        ['Allowed amount', allowed],
        [['Billed amount', round(allowed + random.amount(300, 2500))]],
        [
          ['CPT', '99214'],
          ['Diagnosis', 'E11.9'],
          ['Seen on', write.date(someDay(random))],
        ],
      ),
      apply(crew, {
        agent: 'benefits',
        tool: 'get_member',
        title: 'Member',
        kind: 'money',
        name: 'covered amount',
        ask: (given) => `Apply what remains of the deductible to ${given}.`,
        show: write.money,
        term: ['Deductible remaining', random.amount(40, 110)],
        others: [
          ['Yearly deductible', 500],
          ['Copay', 35],
        ],
        sign: '−',
        work: minus,
        wrongly: plus,
      }),
      apply(crew, {
        agent: 'adjudicator',
        tool: 'get_plan',
        title: 'Plan',
        kind: 'money',
        name: 'plan payment',
        ask: (given) => `The provider is in network. How much of ${given} does the plan pay?`,
        show: percent(crew),
        term: ['In network', random.pick([80, 85, 90])],
        others: [['Out of network', 60]],
        sign: '×',
        work: share,
        wrongly: less,
      }),
    ],
  };
}

function expenses(crew) {
  const { random, write } = crew;
  const items = ['Hotel, 3 nights', 'Rail fare', 'Client dinner', 'Taxi', 'Conference pass', 'Visa fee'];
  const rate = random.int(10500, 13900) / 10_000;
  return {
    request: 'Reimburse my trip, please.',
    call: ['reimburse', 'amount'],
    stages: [
      addUp(
        crew,
        'receipts',
        'list_receipts',
        'Receipts',
        'money',
        'total spent',
        items.slice(0, random.int(2, 6)).map((label) => [label, random.amount(20, 900)]),
      ),
      apply(crew, {
        agent: 'treasury',
        tool: 'get_rates',
        title: 'Exchange rates',
        kind: 'number',
        name: 'sum in the home currency',
        ask: (given) => `Convert ${given} at today's rate.`,
        show: write.number,
        term: ['Today', rate],
        others: [['Last month', round(rate - random.int(120, 400) / 10_000, 4)]],
        sign: '×',
        work: times,
        wrongly: (a, b) => round(a / b),
      }),
    ],
  };
}

function loanInterest(crew) {
  const { random } = crew;
  const balance = random.amount(40_000, 900_000);
  return {
    request: `Collect this quarter's interest on loan ${random.digits(8)}.`,
    call: ['debit_account', 'amount'],
    stages: [
      lookUp(
        crew,
        'servicer',
        'get_statement',
        'Loan statement',
        'money',
        ['Closing balance', balance],
        [
          ['Opening balance', round(balance + random.amount(900, 9000))],
          ['Facility limit', 1_000_000],
        ],
        [['Term', '60 months']],
      ),
      apply(crew, {
        agent: 'analyst',
        tool: 'get_facility',
        title: 'Facility letter',
        kind: 'money',
        name: 'yearly interest',
        ask: (given) => `What is a year's interest on ${given} at the contract rate?`,
        show: percent(crew),
        term: ['Contract rate', random.int(13, 30) / 4],
        others: [['Default rate', random.int(36, 50) / 4]],
        sign: '×',
        work: share,
      }),
      {
        agent: 'accruals',
        kind: 'money',
        name: 'interest for the quarter',
        ask: (given) => `Interest is ${given} a year. How much is that for one quarter?`,
        right: (given) => round(given / 4),
        working: (given) => `${given} / 4`,
        mistakes: { 'wrong operation': (given) => round(given / 12) },
      },
    ],
  };
}

function dated(request, call, reader, title, [name, ...otherNames], counter, [rule, otherRule]) {
  return (crew) => {
    const { random } = crew;
    const day = someDay(random);
    return {
      request,
      call,
      stages: [
        lookUp(
          crew,
          reader,
          'get_file',
          title,
          'date',
          [name, day],
          otherNames.map((label, at) => [label, addDays(day, -random.int(2, 9) - at * 11)]),
          [['File', `2:26-${random.digits(5)}`]],
        ),
        apply(crew, {
          agent: counter,
          tool: 'get_rules',
          title: 'Time limits',
          kind: 'date',
          name: 'due date',
          ask: (given) => `Counting from ${given}, when is the ${rule.toLowerCase()} due?`,
          show: (days) => `${days} days`,
          term: [rule, random.pick([14, 21, 28])],
          others: [[otherRule, random.pick([30, 60, 90])]],
          sign: '+',
          work: addDays,
        }),
      ],
    };
  };
}

function iban(random) {
  const account = random.digits(18);
  const check = String(98n - (BigInt(`${account}131400`) % 97n)).padStart(2, '0');
  return `DE${check}${account}`;
}

function identified(request, call, agent, title, [name, otherName], draw) {
  return (crew) => ({
    request,
    call,
    stages: [
      lookUp(
        crew,
        agent,
        'get_record',
        title,
        'id',
        [name, draw(crew.random)],
        [[otherName, draw(crew.random)]],
        [['Updated', crew.write.date(someDay(crew.random))]],
      ),
    ],
  });
}

export const JOBS = {
  legalBill,
  settlement,
  dose,
  healthClaim,
  expenses,
  loanInterest,
  deadline: dated(
    'Diary the defence.',
    ['add_deadline', 'date'],
    'docket',
    'Docket',
    ['Date of service', 'Date of filing', 'Date of the letter before action'],
    'diarist',
    ['Defence', 'Appeal'],
  ),
  followUp: dated(
    'Book the follow-up.',
    ['book_visit', 'date'],
    'ward-clerk',
    'Discharge letter',
    ['Date of discharge', 'Date of surgery', 'Date of referral'],
    'booker',
    ['Wound check', 'Scan'],
  ),
  payee: identified(
    'Set up the supplier for payment.',
    ['add_payee', 'iban'],
    'vendor-desk',
    'Supplier record',
    ['Current IBAN', 'Closed IBAN'],
    iban,
  ),
  patient: identified(
    'File the lab result.',
    ['attach_result', 'mrn'],
    'registrar',
    'Registration',
    ['Patient MRN', 'Guarantor MRN'],
    (random) => `MRN-${random.digits(8)}`,
  ),
};
