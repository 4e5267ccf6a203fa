import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const onPath = NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)));

export const executablePath = process.env.CUSTODY_TEST_CHROMIUM || onPath.find(existsSync);

/**
 * Neither a page nor Chromium's own services can reach anything but 127.0.0.1. The one name that resolves leads there,
 * for tests that need a site which the browser does not take for this machine.
 */
export function launch() {
  return chromium.launch({
    executablePath,
    args: [
      '--host-resolver-rules=MAP custody.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--no-proxy-server',
      '--disable-quic',
    ],
  });
}
