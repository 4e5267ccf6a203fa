import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const onPath = NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)));

export const executablePath = process.env.CUSTODY_TEST_CHROMIUM || onPath.find(existsSync);

/** No name resolves, so neither a page nor Chromium's own services can reach anything but 127.0.0.1. */
export function launch() {
  return chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server', '--disable-quic'],
  });
}
