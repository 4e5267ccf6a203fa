import { type Command, InvalidArgumentError, Option } from 'commander';
import type { z } from 'zod';
import { PERIOD_PATTERN } from '../../model/period.js';
import * as retention from '../../operations/retention.js';
import { PRESETS } from '../../retention/classes.js';
import { ask, PATIENT_MS, type TransportOptions, withTransport } from '../access/transport.js';
import { printList } from '../draw/table.js';
import { erasureDatabaseOption, type GlobalOptions, names, optionsOf } from '../options.js';
import { answer, complain, counted, entries, safe, withProgress } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';
import { asksFirst, type Careful, confirm, withCare } from '../shared/confirming.js';
import * as erasing from '../shared/erasing.js';
import { isoMoment, parseMoment } from '../time.js';

type Setting = z.input<typeof retention.setRecordClass.input>;
type Changed = z.output<typeof retention.setRecordClass.output>;
type Changing = GlobalOptions & Acting & Careful;

const PATIENTLY: TransportOptions = { access: 'write', timeoutMs: PATIENT_MS };
const UNITS: Readonly<Record<string, string>> = { day: 'd', week: 'w', month: 'mo', year: 'y', yr: 'y' };

export function define(program: Command): void {
  const parent = program.command('retention').description('say how long each class of record is kept, and enforce it');
  for (const defineOne of [defineSet, defineRemove, defineList, defineEvent, defineEnforce]) defineOne(parent);
}

function period(typed: string): string {
  const text = typed
    .toLowerCase()
    .replaceAll(/\s/g, '')
    .replace(/(day|week|month|year|yr)s?$/, (_, unit) => UNITS[unit] as string);
  if (PERIOD_PATTERN.test(text)) return text;
  throw new InvalidArgumentError('Give a whole number of days, weeks, months or years: 30d, 2w, 6mo or 7y.');
}

function defineSet(parent: Command): void {
  const presets = Object.entries(PRESETS).map(
    ([name, { minimum, about }]) => `  ${name.padEnd(16)}${minimum.padEnd(5)}${about}`,
  );
  const command = parent
    .command('set')
    .description('set a class of record, in place of any of that name')
    .argument('<class>', 'a name of your choosing')
    .option('--minimum <period>', 'keep it at least this long, such as 6y', period)
    .option('--maximum <period>', 'erase it after this long, such as 90d', period)
    .option('--from <event>', 'count from this event, such as matter-closed (default: "write")')
    .addOption(
      new Option('--preset <name>', 'take the minimum, and its event, from a law').choices(Object.keys(PRESETS)),
    )
    .option('--tool <names>', 'only runs that called one of these', names)
    .option('--agent <names>', 'only runs in which one of these acted', names)
    .option('--kind <kinds>', 'only entries of these kinds, such as decision', names)
    .addHelpText('after', `\nPresets, which are no legal advice:\n${presets.join('\n')}`);
  withCare(command).addOption(reasonOption()).addOption(asOption());
  command.action((name: string) => {
    const options = optionsOf<Changing & Setting & { tool?: string[]; agent?: string[]; kind?: Setting['kinds'] }>(
      command,
    );
    const { minimum, maximum, from, preset, tool: tools, agent: agents, kind: kinds, reason, as } = options;
    const setting = { name, minimum, maximum, from, preset, tools, agents, kinds, reason, as };
    return withTransport(options, { ...PATIENTLY, access: options.dryRun ? 'write' : 'create' }, (transport) =>
      change(options, (dryRun) => transport.call(retention.setRecordClass, { ...setting, dryRun })),
    );
  });
}

function defineRemove(parent: Command): void {
  const command = parent
    .command('remove')
    .description('remove a class of record')
    .argument('<class>', 'its name, as `custody retention list` shows it');
  withCare(command).addOption(reasonOption()).addOption(asOption());
  command.action((name: string) => {
    const options = optionsOf<Changing>(command);
    const { reason, as } = options;
    return withTransport(options, PATIENTLY, (transport) =>
      change(options, (dryRun) => transport.call(retention.removeRecordClass, { name, reason, as, dryRun })),
    );
  });
}

async function change(options: Changing, make: (dryRun?: boolean) => Promise<Changed>): Promise<void> {
  const { dryRun } = options;
  const expiring = !dryRun && asksFirst(options) ? (await make(true)).expiring : 0;
  if (expiring > 0) await confirm(`The content of ${entries(expiring)} would be erased at once. Go on?`);
  const changed = await make(dryRun);
  const { name, minimum, maximum, from = 'write' } = changed.class;
  const periods = [minimum && `at least ${minimum}`, maximum && `at most ${maximum}`].filter(Boolean).join(' and ');
  const is = dryRun ? 'would be' : 'is';
  const lines = [
    `"${name}" ${is} ${periods ? `kept ${periods} from the ${from === 'write' ? from : `event ${from}`}. It covers ${covered(changed.class)}` : 'removed'}.`,
    changed.expiring > 0 &&
      `The content of ${entries(changed.expiring)} ${is} past its maximum. A server, or \`custody retention enforce\`, erases it.`,
    dryRun && 'Nothing was changed.',
  ];
  for (const text of changed.unknown) complain('warning', `The ledger has met no tool or agent named "${text}".`);
  answer(options, changed, lines.flatMap((line) => (line ? safe(line) : [])).join('\n'));
}

function covered({ tools, agents, kinds }: Changed['class']): string {
  const runs = [tools && `that call ${tools.join(' or ')}`, agents && `in which ${agents.join(' or ')} acts`];
  const what = kinds ? `each ${kinds.join(', ')}` : 'everything';
  return tools || agents ? `${what} in runs ${runs.filter(Boolean).join(' and ')}` : what;
}

function defineList(parent: Command): void {
  const command = parent.command('list').description('list the classes of record');
  command.action(async () => {
    const options = optionsOf(command);
    const { classes } = await ask(options, 'read', retention.listRecordClasses, {});
    await printList(options, classes, {
      headings: ['CLASS', 'MINIMUM', 'MAXIMUM', 'FROM', 'COVERS'],
      cells: (each) =>
        [each.name, each.minimum ?? '–', each.maximum ?? '–', each.from ?? 'write', covered(each)].map(safe),
      none: 'No class is set, so content is kept until someone erases it.',
    });
  });
}

function defineEvent(parent: Command): void {
  const command = parent
    .command('event')
    .description('start the clock for some runs, as when a matter closes')
    .argument('<event>', "the event's name, as a class gives it in --from");
  const lastMoment = (text: string): number => Math.floor(parseMoment(text, 'end'));
  erasing
    .withWhose(withCare(command))
    .option(
      '--until <date>',
      'in place of naming runs, take all that began by this date and have not had the event',
      lastMoment,
    )
    .option('--on <date>', 'when it happened (default: --until, or now)', lastMoment)
    .addOption(asOption());
  command.action(async (event: string) => {
    const options = optionsOf<Changing & erasing.Whose & { until?: number; on?: number }>(command);
    const { until, on, dryRun, as } = options;
    const asked = { ...erasing.whoseIn(options), event, until: isoMoment(until), time: isoMoment(on), dryRun, as };
    const recorded = await withTransport(options, PATIENTLY, async (transport) => {
      if (!dryRun && asksFirst(options)) {
        const { runs, expires = '' } = await transport.call(retention.recordRetentionEvent, { ...asked, dryRun: true });
        const isPast = runs > 0 && Date.parse(expires) <= Date.now();
        if (isPast) await confirm(`That puts ${counted(runs, 'run')} past a maximum, to be erased at once. Go on?`);
      }
      return transport.call(retention.recordRetentionEvent, asked);
    });
    const ending = recorded.expires ? ` Their maximum ends on ${recorded.expires.slice(0, 10)}.` : '';
    const what = `${event} on ${recorded.time.slice(0, 10)} for ${counted(recorded.runs, 'run')}`;
    const words =
      recorded.runs === 0
        ? 'No run matches, so nothing was recorded.'
        : `${dryRun ? 'Would record' : 'Recorded'} ${what}.${ending}`;
    answer(options, recorded, words);
  });
}

function defineEnforce(parent: Command): void {
  const command = parent
    .command('enforce')
    .description('erase what is past its maximum, and carry out deferred erasures; a server does so by itself')
    .option('--dry-run', 'count what would be erased, and change nothing')
    .addOption(erasureDatabaseOption());
  command.action(async () => {
    const options = optionsOf<Careful>(command);
    const { dryRun } = options;
    const enforced = await withTransport(options, PATIENTLY, (transport) =>
      withProgress(() => 'Enforcing', transport.call(retention.enforceRetention, { dryRun })),
    );
    const what = `${entries(enforced.expired)} past their maximum, and of ${entries(enforced.erased)} for earlier requests`;
    answer(options, enforced, `${dryRun ? 'Would erase' : 'Erased'} the content of ${what}.`);
    if (enforced.cleared !== false) return;
    complain('error', erasing.UNCLEARED);
    process.exitCode = 1;
  });
}
