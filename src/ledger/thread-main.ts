// What each of the threads in `threads.ts` runs. A fault that is not one of Custody's refusals ends the thread.
import { parentPort } from 'node:worker_threads';
import { CustodyError } from '../model/errors.js';
import { movable } from './movable.js';
import type { JobReply, JobRequest } from './threads.js';

parentPort?.on('message', async ({ url, name, args }: JobRequest) => {
  let reply: JobReply;
  try {
    reply = { result: await (await import(url))[name](...args) };
  } catch (error) {
    if (!(error instanceof CustodyError)) throw error;
    reply = { code: error.code, message: error.message };
  }
  parentPort?.postMessage(reply, movable(reply));
});
