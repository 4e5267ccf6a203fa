import { describe, expect, it } from 'vitest';
import { readRows } from '../../examples/month-end-close/csv/rows.js';

const read = (text, format = {}, book: any = 'bank') => readRows(Buffer.from(text), book, format);
const amounts = (text, format?, book?) => read(text, format, book).rows.map(({ amount }) => amount);
const column = (...values) => `Date;Amount\n${values.map((value) => `2026-03-01;${value}`).join('\n')}`;
const dates = (values, format?) =>
  read(`Date;Amount\n${values.map((value) => `${value};1`).join('\n')}`, format).rows.map(({ date }) => date);

function refusal(work) {
  try {
    work();
  } catch (error: any) {
    return [error.message, ...error.options].join(' | ');
  }
  throw new Error('The file was accepted.');
}

describe('a CSV file of the close', () => {
  const plain = [
    { date: '2026-03-02', reference: 'INV-1', description: 'Müller, Ltd', amount: '1250.50' },
    { date: '2026-03-14', reference: '', description: 'Fee', amount: '-35.00' },
  ];

  it('reads a reference that was written out as a decimal', () => {
    const { rows } = read('Date,Num,Amount\n2026-03-02,1041.0,5\n2026-03-02,2026.03,5\n');
    expect(rows.map(({ reference }) => reference)).toEqual(['1041', '2026.03']);
  });

  it.each([
    ['plain', 'date,ref,description,amount\n2026-03-02,INV-1,"Müller, Ltd",1250.5\n2026-03-14,,Fee,-35\n'],
    [
      'with a byte order mark, a title, empty rows and a total',
      '\ufeffStatement, March\r\n,,\r\n\r\nPOSTING DATE,Reference No.,Memo,Amount (USD)\r\n03/02/2026,INV-1,"Müller, Ltd","$1,250.50"\r\n\r\n03/14/2026,,Fee,($35.00)\r\nTotal,,,"1,215.50"\r\n',
    ],
    [
      'from a German bank',
      'sep=;\nBuchungstag;Referenz;Verwendungszweck;Betrag\n02.03.26;INV-1;Müller, Ltd;1.250,50 €\n14.03.26;;Fee;35,00- €',
    ],
    [
      'with tabs, two money columns and an opening balance',
      'Date\tRef\tDetails\tPaid out\tPaid in\n1 Mar 2026\t\tOpening balance at 1 March\t\t900.00\n2 Mar 2026\tINV-1\tMüller, Ltd\t\t1 250.50\n14-Mar-26\t\tFee\t35.00\t-',
    ],
    [
      'with CR and DR, and its header repeated',
      'Date|Ref|Narrative|Amount\n20260302|="INV-1"|Müller, Ltd|1250.50CR\nDate|Ref|Narrative|Amount\n20260314||Fee|35.00 Dr',
    ],
    [
      'with the sides in a column',
      'Date,Ref,Payee,Amount,Type\n"March 2nd, 2026",INV-1,"Müller, Ltd",1250.50,Deposit\n2026-03-14T09:30:00Z,,Fee,35,DEBIT',
    ],
  ])('reads the same %s', (_, text) => {
    expect(read(text).rows).toMatchObject(plain);
  });

  it('takes a debit as money in for the ledger, and as money out for the bank', () => {
    const text = 'Date,Debit,Credit\n2026-03-01,10,\n2026-03-02,,3\n2026-03-03,-1,';
    expect(amounts(text, {}, 'ledger')).toEqual(['10.00', '-3.00', '-1.00']);
    expect(amounts(text)).toEqual(['-10.00', '3.00', '1.00']);
    expect(amounts('Date,Debit,Credit\n2026-03-01,-10,\n2026-03-02,,3')).toEqual(['-10.00', '3.00']);
    expect(amounts(column('10.00 CR', '3.00'))).toEqual(['10.00', '-3.00']);
  });

  it.each([
    ['Soll/Haben', 'H', 'S'],
    ['', 'H', 'S'],
    ['D/H', 'H', 'D'],
    ['Af Bij', 'Bij', 'Af'],
    ['Sens', 'Crédit', 'Débit'],
  ])('takes the sides from a column "%s" of %s and %s', (heading, paidIn, paidOut) => {
    const text = `Datum;Betrag;${heading}\n13.03.2026;10,00;${paidIn}\n14.03.2026;3,00;${paidOut}`;
    expect(amounts(text)).toEqual(['10.00', '-3.00']);
  });

  it('takes S alone as a side only under a heading that says so', () => {
    expect(amounts('Date,Amount,S/H\n2026-03-01,5,S')).toEqual(['-5.00']);
    expect(amounts('Date,Amount,VAT type\n2026-03-01,5,S')).toEqual(['5.00']);
  });

  it('holds amounts without signs to the running balance, in either order of lines', () => {
    const lines = ['2026-03-01,10,110', '2026-03-02,3,107', '2026-03-03,5,112'];
    const file = (rows) => ['Date,Amount,Balance', ...rows].join('\n');
    for (const rows of [lines, lines.toReversed()]) {
      expect(refusal(() => read(file(rows)))).toContain('line 3 reads as money in, yet the balance falls by it');
    }
    expect(amounts(file(['2026-03-02,5,110', '2026-03-01,5,105']))).toEqual(['5.00', '5.00']);
    const received = 'Date,Type,Amount,Balance\n2026-03-01,Deposit,10,110\n2026-03-02,Payment,3,113';
    expect(refusal(() => read(received, {}, 'ledger'))).toContain('line 3 reads as money out, yet the balance rises');
  });

  it('leaves out dated balances in the languages whose headings it knows', () => {
    const text =
      'Date;Libellé;Débit euros;Crédit euros\n01/03/2026;Ancien solde;;900,00\n14/03/2026;Frais;35,00;\n31/03/2026;Endsaldo;;865,00';
    expect(read(text)).toMatchObject({ rows: [{ amount: '-35.00' }], skipped: [2, 4] });
  });

  it('keeps every digit', () => {
    expect(amounts(column('90071992547409930.01', '0.125', "1'234.5", '12,34,567.00', '−.5', '-0'))).toEqual([
      ...['90071992547409930.01', '0.125', '1234.50', '1234567.00', '-0.50', '0.00'],
    ]);
  });

  it('takes a payee called Total, and a status of C, for what they are', () => {
    const text = 'Date,Payee,Amount,Status\n2026-03-01,TOTAL,60,C\n2026-03-02,Shop,5,C\n2026-03-31,Total,65,';
    expect(read(text, {}, 'ledger')).toMatchObject({ rows: [{ amount: '60.00' }, { amount: '5.00' }], skipped: [4] });
  });

  it('lets one value settle the rest', () => {
    expect(amounts(column('1.234', '5,50'))).toEqual(['1234.00', '5.50']);
    expect(dates(['01/02/2026', '13/02/2026'])).toEqual(['2026-02-01', '2026-02-13']);
    expect(dates(['26-03-01', '26-03-31'])).toEqual(['2026-03-01', '2026-03-31']);
    expect(dates(['46082'])).toEqual(['2026-03-01']);
  });

  it('names the line, the value and the option where a date or a number is ambiguous', () => {
    expect(refusal(() => dates(['03/03/2026', '03/04/2026']))).toBe(
      'line 3 has "03/04/2026", which could be 2026-04-03 or 2026-03-04 | dates dmy | dates mdy',
    );
    expect(dates(['03/04/2026'], { dates: 'mdy' })).toEqual(['2026-03-04']);
    expect(refusal(() => amounts(column('7', '1,234')))).toBe(
      'line 3 has "1,234", which could be 1234 or 1.234 | decimal point | decimal comma',
    );
    expect(amounts(column('1,234'), { decimal: 'comma' })).toEqual(['1.234']);
  });

  it('reads other headings and encodings when it is told them', () => {
    const bytes = Buffer.from('Wann;Text;Wert\n2026-03-01;Café;5', 'latin1');
    expect(refusal(() => readRows(bytes, 'bank'))).toContain('encoding windows-1252');
    const format = { encoding: 'windows-1252', columns: { date: 'wann', amount: 'Wert' } };
    expect(readRows(bytes, 'bank', format).rows).toMatchObject([{ description: 'Café', amount: '5.00' }]);
  });

  it.each([
    ['an unquoted separator', 'Date,Amount,Ref\n2026-03-01,5,\n2026-03-02,1,234.50,', 'line 3 has 4 cells'],
    ['two decimal marks', column('1.50', '2,50'), 'different decimal marks'],
    ['two currencies', column('$1.50', '€2.50'), 'one currency'],
    ['a rounded number', column('1.25E+07'), 'may have been rounded'],
    ['a sign and a side', column('-5.00 CR'), 'both a sign and a side'],
    ['one amount without a side', column('5 CR', '6 DR', '7'), 'line 4 has "7"'],
    ['a type that is no side', 'Date,Type,Amount\n2026-03-01,DEBIT,5\n2026-03-02,CHECK,6', 'line 3 has "6"'],
    ['a side in the wrong column', 'Date,Debit,Credit\n2026-03-01,5 CR,', 'for the other side'],
    ['two orders of date', 'Date,Amount\n13/01/2026,1\n01/14/2026,1', 'different orders'],
    ['a day that does not exist', 'Date,Amount\n2026-02-30,1', 'line 2 has "2026-02-30", which is no date'],
    ['an amount with no date', 'Date,Memo,Amount\n2026-02-03,a,1\n,b,2', 'line 3 has no date'],
    ['two amounts', 'Date,Amount (EUR),Amount (USD)\n2026-03-01,1,2', 'columns amount=HEADING'],
    ['a quote that never closes', 'Date,Memo,Amount\n2026-03-01,"a,1\n2026-03-02,b,2', 'not valid CSV'],
  ])('is refused with %s', (_, text, message) => {
    expect(refusal(() => read(text))).toContain(message);
  });
});
