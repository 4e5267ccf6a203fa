// Ways to break each guarantee. A mutation names no file and no local variable, so it survives a refactor.
//
// `find` is an ast-grep pattern, which is sought in the syntax of the whole built product: `$X` stands for any one
// expression or name, and `$$$X` for any number. Each match is replaced by `put`. `near` keeps only the matches whose
// function holds all those words. Lean on what cannot change freely: stored fields, contract keys and statuses.

const TABLE = {
  durable: {
    'a request is answered before the commit': {
      find: '$ANSWERS.push(() => $SETTLE($RESULT))',
      near: ['resolve', 'reject'],
      put: '($SETTLE($RESULT), $ANSWERS.push(() => {}))',
    },
    "the ledger's time follows a clock that jumps back": {
      find: 'Math.max($CLOCK + aheadMs, $LATEST)',
      put: '$CLOCK',
    },
  },
  'recorded first': {
    'a tool runs when the gate cannot be reached': {
      find: 'unlessDenied(await $ASKING)',
      near: ['admitted'],
      put: "unlessDenied(await $ASKING.catch(() => ({ status: 'admitted', id: '0'.repeat(24) })))",
    },
    'a check that throws has passed': {
      find: 'try { $$$BODY } catch ($ERROR) { $$$HANDLER }',
      near: ['passed', 'score'],
      put: "try { $$$BODY } catch { return { passed: ['balanced'] }; }",
    },
    "a tool gets the caller's object, and not what was judged": {
      find: "exactJson($GIVEN, 'arguments')",
      near: ['token'],
      put: '$GIVEN',
    },
  },
  'tamper-evident': {
    'any root matches a checkpoint': { find: 'sameBytes($ROOT, $TREE.root())', put: 'true' },
    'a tail may be cut': { find: 'this.#reportTruncation($$$)', put: 'undefined' },
    'a payload is not held to its commitment': {
      find: 'commitment($$$) === $RECORDED',
      near: ['payload-altered'],
      put: 'true',
    },
    'a payload may be absent': { find: '$OFFERED < Object.keys($ENTRY.payloads).length', put: 'false' },
  },
  narrowing: {
    "a delegate gets all its agent's tools": {
      find: '$PARENT ? $ABOVE.filter($$$) : $OWN',
      near: ['expiresInMs', 'tools'],
      put: '$OWN',
    },
    'a delegate may outlast the grant above': {
      find: 'Math.min($LATEST, $NOW + $LIFE)',
      near: ['expiresInMs', 'tools'],
      put: '($NOW + $LIFE)',
    },
    'a grant never expires': { find: '$NOW >= $GRANT.expires', near: ['grant-expired'], put: 'false' },
    "a grant's allowance leaves out what its delegates spend": {
      find: '$SPENDER.chain.filter($$$TEST)',
      near: ['budgets', 'millionths'],
      put: '$SPENDER.chain.slice(-1).filter($$$TEST)',
    },
  },
  budgets: {
    'each run has a budget of its own': { find: "[{ tenant: '', $$$REST }[$SCOPE]]", put: '[{ $$$REST }.run]' },
    'a new contract or process starts the count again': { find: 'this.#readWindows($$$)', put: '[]' },
  },
  revocable: {
    'a run that has ended still admits': { find: 'closedFor($$$)', put: 'undefined' },
    'a run that was left open never closes': { find: '$NOW < $END.time + $FOR', near: ['continues'], put: 'true' },
    'what a revoked token made lives on': { find: '$REVOCATION.seq > $MADE', near: ['madeWith'], put: 'false' },
    "only a call's own grant is looked at": {
      find: 'for (const $GRANT of $CHAIN) $BODY',
      near: ["type: 'grant'", "type: 'agent'"],
      put: 'for (const $GRANT of $CHAIN.slice(-1)) $BODY',
    },
    'a call that waited is not checked again': {
      find: 'currentFacts($$$ARGS)',
      near: ['mayRetry'],
      put: 'currentFacts($$$ARGS).then((facts) => ({ ...facts, standing: { now: 0, chain: [] } }))',
    },
    "a server does not take in another's orders": {
      find: '$INDEXER.postings($ENTRY, $$$REST)',
      near: ['frontier', 'Entries are missing'],
      put: '($ENTRY.body.subject ? [] : $INDEXER.postings($ENTRY, $$$REST))',
    },
  },
  'two keys': {
    'one approval is always enough': { find: '$NEED.count - $SIGNED($NEED)', put: '1 - $SIGNED($NEED)' },
    'a key that was given after the proposal counts': {
      find: '!$KEYS.includes($KEY)',
      near: ['enrolledBefore', 'wasEnabledSince'],
      put: 'false',
    },
    'a role that was given after the proposal counts': {
      find: '$ROLES.filter(($ROLE) => $MEMBER.roles.includes($ROLE))',
      near: ['enrolledBefore'],
      put: '$MEMBER.roles',
    },
    "the run's own person may approve": { find: '$APPROVALS.allowOwn', put: 'true' },
    'a role is not checked again at admission': {
      find: '$ROLES.filter(($ROLE) => $MEMBER.roles.includes($ROLE))',
      near: ['enrolledBefore'],
      put: '$ROLES',
    },
    'a signature over another call counts': { find: 'verifyEd25519($$$)', near: ['signedBytes'], put: 'true' },
    'an approval is not used up': { find: '!isWaiting($ACTION) && !$RETRY', put: '$ACTION.ending && !$RETRY' },
  },
  'no blind retry': {
    'the committer repeats any tool': { find: '$TOOL?.idempotent', near: ["'committer'"], put: 'true' },
    'a workflow repeats any call': { find: "$TOOL?.effect === 'read'", near: ['idempotent', "'unknown'"], put: 'true' },
    'an outcome that never came is recorded as an error': {
      find: "$TRANSACTION.append({ $$$FIELDS, body: { status: 'unknown' } })",
      near: ['escalation'],
      put: "$TRANSACTION.append({ $$$FIELDS, body: { status: 'error' } })",
    },
    'a throw is taken to mean no effect': { find: 'await reachesOutside($$$)', put: 'false' },
    "a handler's doubt is taken for a failure": {
      find: "$DOUBT ? 'unknown' : 'error'",
      near: ['unknown-outcome'],
      put: "'error'",
    },
  },
  erasable: {
    'the content is kept': { find: '$TABLES.removePayloads($$$)', put: 'undefined' },
    "the content stays in the store's files": { find: '$STORE.scrub($$$)', put: 'true' },
    'the terms made from it stay in the index': { find: '$TABLES.removePostings($$$)', put: 'undefined' },
    'the erasure is not recorded': { find: '$TRANSACTION.append($$$)', near: ["kind: 'erasure'"], put: 'undefined' },
  },
};

export const MUTATIONS = Object.entries(TABLE).flatMap(([guarantee, byName]) =>
  Object.entries(byName).map(([name, mutation]) => ({ guarantee, name, ...mutation })),
);
