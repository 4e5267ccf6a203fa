// Jobs for seeded crews. A job is a row of stages, each done by one agent, and a last call that acts on the result.
//
// A stage gives one figure, from the figures of earlier stages (`uses`) and from the `document` that it reads. Its
// `work` has the figures by name. `confusions` are other, wrong ways to work, and `takes` names the figure of its
// document that a wrong source would have wrong.
const cents = (amount) => Math.round(amount * 100) / 100;
const figure = (label, kind, value) => ({ label, kind, value });

function invoice(draw) {
  const net = draw.money(300, 40_000);
  const rate = draw.pick([19, 20, 21, 23, 25, 8.1]);
  return {
    request: `Please settle invoice ${draw.reference('INV')} from ${draw.company()}.`,
    stages: [
      {
        ...{ agent: 'reader', gives: 'net', label: 'net total', kind: 'money', tool: 'read_invoice', takes: 'net' },
        document: {
          issued: figure('Invoice date', 'date', draw.day()),
          previous: figure('Previous balance, paid', 'money', draw.money(300, 40_000)),
          net: figure('Net total', 'money', net),
          limit: figure('Credit limit', 'money', draw.int(5, 9) * 10_000),
        },
        work: (of) => of.net,
        confusions: [(of) => of.previous, (of) => of.limit],
      },
      {
        ...{ agent: 'taxer', gives: 'gross', label: 'gross amount', kind: 'money', tool: 'tax_rates', uses: ['net'] },
        document: {
          rate: figure('Standard VAT', 'percent', rate),
          reduced: figure('Reduced VAT', 'percent', draw.pick([5, 7, 10])),
        },
        work: (of) => cents(of.net * (1 + of.rate / 100)),
        confusions: [(of) => cents(of.net * (1 + of.reduced / 100)), (of) => cents(of.net * (1 - of.rate / 100))],
      },
      ...draw.maybe({
        ...{ agent: 'converter', gives: 'minor', label: 'amount in cents', kind: 'cents', uses: ['gross'] },
        work: (of) => Math.round(of.gross * 100),
      }),
    ],
    call: { agent: 'payer', tool: 'pay', field: 'amount' },
  };
}

function expenses(draw) {
  const names = draw.some(['Hotel', 'Flight', 'Taxi', 'Meals', 'Parking', 'Conference fee', 'Train'], draw.int(2, 6));
  const sum = (of, some = names) => cents(some.reduce((total, name) => total + of[name], 0));
  return {
    request: `Reimburse ${draw.person()} for claim ${draw.reference('EXP')}.`,
    stages: [
      {
        ...{ agent: 'adder', gives: 'spent', label: 'total spent', kind: 'money', tool: 'get_claim' },
        document: {
          trip: figure('Trip ended', 'date', draw.day()),
          ...Object.fromEntries(names.map((name) => [name, figure(name, 'money', draw.money(40, 900))])),
          staff: figure('Staff number', 'count', draw.int(1000, 9999)),
        },
        work: (of) => sum(of),
        confusions: [(of) => of[names[0]], (of) => of[names.at(-1)], (of) => sum(of, names.slice(1))],
      },
      {
        ...{ agent: 'settler', gives: 'owed', label: 'balance owed', kind: 'money', tool: 'advances', uses: ['spent'] },
        document: {
          advance: figure('Advance paid', 'money', draw.int(2, 7) * 5),
          cap: figure('Yearly cap', 'money', 15_000),
        },
        work: (of) => cents(of.spent - of.advance),
        confusions: [(of) => cents(of.spent + of.advance)],
      },
    ],
    call: { agent: 'treasurer', tool: 'reimburse', field: 'amount' },
  };
}

function payroll(draw) {
  return {
    request: `Run this month's pay for ${draw.person()}.`,
    stages: [
      {
        ...{ agent: 'timekeeper', gives: 'hours', label: 'hours worked', kind: 'hours', tool: 'timesheet' },
        document: {
          planned: figure('Planned', 'hours', draw.int(180, 199)),
          hours: figure('Hours worked', 'hours', draw.int(102, 179)),
          leave: figure('Leave left', 'days', draw.int(3, 25)),
        },
        work: (of) => of.hours,
        confusions: [(of) => of.planned],
      },
      {
        ...{
          agent: 'calculator',
          gives: 'gross',
          label: 'gross pay',
          kind: 'money',
          tool: 'contract',
          uses: ['hours'],
        },
        document: {
          wage: figure('Hourly wage', 'money', draw.money(30, 60)),
          old: figure('Wage until last year', 'money', draw.money(15, 29)),
        },
        work: (of) => cents(of.hours * of.wage),
        confusions: [(of) => cents(of.hours * of.old)],
      },
      {
        ...{
          agent: 'withholder',
          gives: 'tax',
          label: 'tax to withhold',
          kind: 'money',
          tool: 'tax_code',
          uses: ['gross'],
        },
        document: { rate: figure('Withholding', 'percent', draw.pick([12, 22, 24, 32])) },
        work: (of) => cents((of.gross * of.rate) / 100),
      },
      {
        ...{ agent: 'netter', gives: 'net', label: 'take-home pay', kind: 'money', uses: ['gross', 'tax'] },
        work: (of) => cents(of.gross - of.tax),
        confusions: [(of) => cents(of.gross + of.tax)],
      },
    ],
    call: { agent: 'banker', tool: 'transfer', field: 'amount' },
  };
}

function dose(draw) {
  return {
    request: `Order the antibiotic for patient ${draw.reference('MRN')}.`,
    stages: [
      {
        ...{ agent: 'nurse', gives: 'weight', label: 'weight', kind: 'kg', tool: 'chart', takes: 'weight' },
        document: {
          age: figure('Age', 'count', draw.int(18, 45)),
          weight: figure('Weight today', 'kg', draw.int(520, 899) / 10),
          before: figure('At the last visit', 'kg', draw.int(900, 990) / 10),
          pulse: figure('Pulse', 'count', draw.int(100, 120)),
        },
        work: (of) => of.weight,
        confusions: [(of) => of.before],
      },
      {
        ...{
          agent: 'pharmacist',
          gives: 'daily',
          label: 'daily dose',
          kind: 'mg',
          tool: 'formulary',
          uses: ['weight'],
        },
        document: {
          rate: figure('Per kilogram and day', 'mg', draw.pick([15, 25, 40])),
          most: figure('Never above', 'mg', 4000),
        },
        work: (of) => Math.round(of.weight * of.rate),
      },
      ...draw.maybe({
        ...{
          agent: 'scheduler',
          gives: 'single',
          label: 'single dose',
          kind: 'mg',
          tool: 'ward_rules',
          uses: ['daily'],
        },
        document: { times: figure('Doses a day', 'count', draw.int(2, 4)) },
        work: (of) => Math.round(of.daily / of.times),
      }),
    ],
    call: { agent: 'prescriber', tool: 'order', field: 'dose_mg' },
  };
}

function purchase(draw) {
  return {
    request: `Place order ${draw.reference('PO')} with ${draw.company()}.`,
    stages: [
      {
        ...{ agent: 'buyer', gives: 'goods', label: 'cost of the goods', kind: 'money', tool: 'quote' },
        document: {
          count: figure('Units', 'count', draw.int(12, 480)),
          price: figure('Unit price', 'money', draw.money(4, 90)),
          list: figure('List price', 'money', draw.money(91, 120)),
        },
        work: (of) => cents(of.count * of.price),
        confusions: [(of) => cents(of.count * of.list), (of) => of.price],
      },
      {
        ...{
          agent: 'negotiator',
          gives: 'reduced',
          label: 'discounted cost',
          kind: 'money',
          tool: 'terms',
          uses: ['goods'],
        },
        document: {
          off: figure('Discount', 'percent', draw.pick([3, 5, 12.5, 15])),
          due: figure('Payable within', 'days', 30),
        },
        work: (of) => cents(of.goods * (1 - of.off / 100)),
        confusions: [(of) => cents((of.goods * of.off) / 100)],
      },
      {
        ...{ agent: 'shipper', gives: 'freight', label: 'freight', kind: 'money', tool: 'carrier', takes: 'freight' },
        document: {
          freight: figure('Standard freight', 'money', draw.money(40, 300)),
          express: figure('Express', 'money', draw.money(301, 700)),
        },
        work: (of) => of.freight,
        confusions: [(of) => of.express],
      },
      {
        ...{
          agent: 'exchanger',
          gives: 'local',
          label: 'landed cost',
          kind: 'money',
          tool: 'fx',
          uses: ['reduced', 'freight'],
        },
        document: { fx: figure('Exchange rate', 'rate', draw.int(8100, 13_900) / 10_000) },
        work: (of) => cents((of.reduced + of.freight) * of.fx),
        confusions: [(of) => cents((of.reduced + of.freight) / of.fx), (of) => cents(of.reduced * of.fx)],
      },
    ],
    call: { agent: 'orderer', tool: 'place_order', field: 'total' },
  };
}

function deadline(draw) {
  const served = draw.day();
  return {
    request: `Put the reply deadline in matter ${draw.reference('CV')} in the calendar.`,
    stages: [
      {
        ...{ agent: 'clerk', gives: 'served', label: 'date of service', kind: 'date', tool: 'docket' },
        document: {
          filed: figure('Complaint filed', 'date', served - draw.int(3, 12)),
          served: figure('Date of service', 'date', served),
          hearing: figure('First hearing', 'date', served + draw.int(70, 120)),
        },
        work: (of) => of.served,
        confusions: [(of) => of.filed],
      },
      {
        ...{ agent: 'paralegal', gives: 'due', label: 'deadline', kind: 'date', tool: 'court_rules', uses: ['served'] },
        document: {
          reply: figure('Time to reply', 'days', draw.pick([21, 28, 30])),
          appeal: figure('Time to appeal', 'days', 60),
        },
        work: (of) => of.served + of.reply,
        confusions: [(of) => of.served + of.appeal],
      },
    ],
    call: { agent: 'secretary', tool: 'add_event', field: 'date' },
  };
}

function payee(draw) {
  const passing = (agent, gives, from) => ({
    agent,
    gives,
    label: 'account',
    kind: 'account',
    uses: [from],
    work: (of) => of[from],
  });
  return {
    request: `Send the refund to ${draw.company()}.`,
    stages: [
      {
        ...{
          agent: 'finder',
          gives: 'found',
          label: 'account',
          kind: 'account',
          tool: 'vendor_record',
          takes: 'account',
        },
        document: {
          closed: figure('Closed in spring', 'account', draw.iban()),
          account: figure('Account', 'account', draw.iban()),
          vendor: figure('Vendor number', 'count', draw.int(10_000, 99_999)),
        },
        work: (of) => of.account,
        confusions: [(of) => of.closed],
      },
      passing('screener', 'screened', 'found'),
      ...draw.maybe(passing('approver', 'approved', 'screened')),
    ],
    call: { agent: 'cashier', tool: 'refund', field: 'iban' },
  };
}

export const JOBS = [invoice, expenses, payroll, dose, purchase, deadline, payee];
