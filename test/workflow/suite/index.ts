import { describe } from 'vitest';
import { slow } from '../../support/needs.js';
import { onBothStores } from '../../support/stores.js';
import { crew, type Driver } from '../crew.js';
import { auditing } from './auditing.js';
import { crashes } from './crashes.js';
import { destinations } from './destinations.js';
import { planning } from './planning.js';
import { steps } from './steps.js';
import { waiting } from './waiting.js';

/** What every driver must pass. */
export function driverSuite(name: string, driver: Driver, onStores = onBothStores) {
  onStores(name, (fresh) => {
    const open = async (options?) => crew(driver, await fresh(), options);
    describe('steps', () => steps(open));
    describe('plans', () => planning(open));
    describe('the checks', () => auditing(open));
    describe('destinations', () => destinations(open));
    describe('waits and leases', () => waiting(open));
    slow('crashes', () => crashes(open, driver.module));
  });
}
