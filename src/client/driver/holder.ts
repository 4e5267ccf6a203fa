import { hostname } from 'node:os';
import type { DriverProcess } from '../../workflow/host/taking.js';

export const thisProcess: DriverProcess = { machine: hostname(), pid: process.pid, started: performance.timeOrigin };

/**
 * Spares a restart on the same machine the wait for a lease. Two containers with one host name can make it say so
 * wrongly. The step then changes hands early, and the ledger refuses whatever its old driver still sends.
 */
export function isDead({ machine, pid, started }: DriverProcess): boolean {
  if (machine !== thisProcess.machine) return false;
  if (pid === thisProcess.pid) return started !== thisProcess.started;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
