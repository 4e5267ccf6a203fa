import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { openCustody } from '../../dist/index.js';
import { DurableFollower } from '../../dist/ledger/follower.js';
import { openLedger } from '../../dist/operations/open-ledger.js';
import { executablePath, launch } from '../../test/console/chromium.js';
import { largeLedger, smallLedger } from '../support/ledgers.js';
import { CUSTODY, elapsedMs, node, serving, sideBySide } from '../support/timing.js';
import { PAYLOAD_BYTES, prose } from '../support/workload.js';

const ROUNDS = 5;
const CALLS_PER_DELEGATE = 49;
/** An empty window in a new profile keeps a core busy for about a second, which is none of the console's doing. */
const WINDOW_START_MS = 2000;

export async function* measure(bench) {
  if (!executablePath) return console.error('The console is left out, since Chromium is not installed.');
  const [large, small] = [largeLedger(bench), smallLedger(bench)];
  for (const made of [large, small]) await skipDetectors(made);
  const [long, short] = [await recordRun(bench, bench.scaled(5000)), await recordRun(bench, 50)];
  const views = [
    { variant: 'run list', ours: large, baseline: small, path: () => '/runs', shown: ['tbody tr'] },
    {
      variant: 'run',
      ours: long,
      baseline: short,
      path: ({ run }) => `/runs/${run}`,
      shown: ['.node', '[role=option]', '.step'],
    },
  ];
  const browser = await launch();
  try {
    for (const { variant, ours, baseline, path, shown } of views) {
      const servers = [await serve(ours), await serve(baseline)];
      const [first, second] = [ours, baseline].map(
        (ledger, at) => () => openingMs(browser, servers[at].link(path(ledger)), shown),
      );
      const times = await sideBySide(ROUNDS, first, second).finally(() =>
        Promise.all(servers.map(({ stop }) => stop())),
      );
      yield { variant, ...times, unit: 'ms', atMost: 1000, isAbsolute: true };
    }
  } finally {
    await browser.close();
  }
}

/** From following a link in a new profile, with nothing cached, until the view is drawn. */
async function openingMs(browser, link, shown) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await sleep(WINDOW_START_MS);
  const ms = await elapsedMs(async () => {
    await page.goto(link, { waitUntil: 'commit' });
    await page.waitForFunction((selectors) => selectors.every((selector) => document.querySelector(selector)), shown);
  });
  await page.close();
  return ms;
}

/** A server would first spend minutes on running the detectors over the imported traces, in which they find nothing. */
async function skipDetectors({ data }) {
  const { ledger, close } = await openLedger({ data }, 'write');
  await (await DurableFollower.resume(ledger, 'watch')).save(await ledger.size());
  await close();
}

async function recordRun(bench, steps) {
  const location = await bench.location();
  const custody = await openCustody(location);
  const work = async (worker) => {
    const look = worker.tool('look_up', ({ at }) => prose(at, PAYLOAD_BYTES));
    for (let at = 0; at < CALLS_PER_DELEGATE; at++) await look({ at });
  };
  const run = await custody.run({ person: 'ada', agent: 'lead', trigger: { content: 'Look it up' } }, async (lead) => {
    const length = Math.ceil(steps / (CALLS_PER_DELEGATE + 1));
    await Promise.all(Array.from({ length }, () => lead.delegate({ agent: 'worker', task: 'Look' }, work)));
    return lead.id;
  });
  await custody.close();
  return { ...location, run };
}

async function serve({ data }) {
  const { token } = JSON.parse(node(CUSTODY, 'token', '--role', 'viewer', '--data', data, '--json'));
  const { url, stop } = await serving(CUSTODY, 'serve', '--port', '0', '--data', data, '--json');
  // A server that has just started verifies its store, and its detectors catch up. These answer when that is done.
  const headers = { authorization: `Bearer ${token}` };
  assert.ok((await fetch(`${url}/v1/verifications`, { method: 'POST', headers, body: '{}' })).ok);
  assert.ok((await fetch(`${url}/v1/findings?limit=1`, { headers })).ok);
  return { link: (path) => `${url}/#${path}?token=${token}`, stop };
}
