// Ways to break each guarantee. Each replaces one piece of text in a file of `dist/`.

/** By guarantee: what goes wrong, the file, the text, and what takes its place. */
const TABLE = {
  durable: [
    [
      'a request is answered before the commit',
      'ledger/writer.js',
      'answers.push(() => resolve(result));',
      'resolve(result); answers.push(() => {});',
    ],
    [
      "the ledger's time follows a clock that jumps back",
      'ledger/transaction.js',
      'Math.max(clock, head.time)',
      'clock',
    ],
  ],
  'recorded first': [
    [
      'a tool runs when the gate cannot be reached',
      'client/scope.js',
      'rejoin, onPending, signal }));',
      "rejoin, onPending, signal }).catch(() => ({ status: 'admitted', id: '0'.repeat(24) })));",
    ],
    [
      'a check that throws has passed',
      'gate/auditor.js',
      'catch (error) {',
      "catch (error) { return { passed: ['balanced'] };",
    ],
    ["a tool gets the caller's object, and not what was judged", 'client/scope.js', 'code(args, {', 'code(given, {'],
  ],
  'tamper-evident': [
    ['any root matches a checkpoint', 'proof/verifier/checkpoints.js', 'if (matches(checkpoint))', 'if (true)'],
    ['a tail may be cut', 'proof/verifier/checkpoints.js', 'if (unreached && size !== undefined)', 'if (false)'],
    [
      'a payload is not held to its commitment',
      'proof/verifier/payloads.js',
      ' && commitment(salt, bytes) === payloads[name]',
      '',
    ],
    ['a payload may be absent', 'proof/verifier/payloads.js', 'this.#absent.add(entry.seq)', ''],
  ],
  narrowing: [
    [
      "a delegate gets all its agent's tools",
      'authority/narrowing.js',
      'const reach = parent ?',
      'const reach = false ?',
    ],
    ['a delegate may outlast the grant above', 'authority/narrowing.js', 'Math.min(latest, now', 'Math.min(now'],
    ['a grant never expires', 'authority/standing.js', 'if (!expired)', 'if (true)'],
    ['each delegate has a budget of its own', 'gate/budgets.js', 'chain.slice(0, 1)', 'chain.slice(-1)'],
  ],
  revocable: [
    [
      "only a call's own grant is looked at",
      'authority/standing.js',
      'seq, body } of chain)',
      'seq, body } of chain.slice(-1))',
    ],
    [
      'a call that waited is not checked again',
      'gate/admit.js',
      '? contextDenial(transaction, context) :',
      '? undefined :',
    ],
    [
      "a server does not take in another's orders",
      'ledger/head.js',
      'this.apply(entry, payloads ?',
      'this.apply(entry, payloads && !entry.body.subject ?',
    ],
  ],
  'two keys': [
    ['one approval is always enough', 'gate/approvals.js', 'valid.length >= quorum.count', 'valid.length > 0'],
    [
      "the run's own person may approve",
      'gate/approvals.js',
      'approvals.allowOwn ? undefined : requester',
      'undefined',
    ],
    [
      'a role is not checked again at admission',
      'gate/approvals.js',
      'counted.has(key) || barTo(member, quorum)',
      'counted.has(key)',
    ],
    [
      'a signature over another call counts',
      'authority/signatures.js',
      'verifyEd25519(publicKey, signedBytes(answer, statement), bytes)',
      'true',
    ],
    ['an approval is not used up', 'gate/admit.js', '!isWaiting(action) && !isRetry', 'action.ending && !isRetry'],
  ],
  'no blind retry': [
    ['the committer repeats any tool', 'gate/admit.js', 'contract?.tools.get(tool)?.idempotent === true && ', ''],
    ['a workflow repeats any call', 'workflow/host/calling.js', 'return isSafe && !isSpent', 'return !isSpent'],
    [
      'an outcome that never came is recorded as an error',
      'gate/lapses.js',
      "{ status: 'unknown' }",
      "{ status: 'error' }",
    ],
    ["a handler's doubt is taken for a failure", 'client/outcome.js', "isUnknown ? 'unknown' : 'error'", "'error'"],
  ],
  erasable: [
    ['the content is kept', 'ledger/erase.js', 'await tables.removePayloads([...surviving]);', ''],
    ["the content stays in the store's files", 'ledger/erase.js', 'ledger.store.scrub(waitMs)', 'true'],
    ['the terms made from it stay in the index', 'ledger/erase.js', 'await tables.removePostings(stale);', ''],
    ['the erasure is not recorded', 'ledger/erase.js', 'entries.length === 0', 'true'],
  ],
};

export const MUTATIONS = Object.entries(TABLE).flatMap(([guarantee, rows]) =>
  rows.map(([name, file, text, replacement]) => ({ guarantee, name, file, text, replacement })),
);
