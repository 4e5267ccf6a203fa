// The rules of the simulated firm. JSON is YAML, so the model reads a contract from the ledger with `JSON.parse`.
// Durations are short, so that a story of two seconds meets its expiries, deadlines and sliding windows.

const quick = { effect: 'write', risk: 0.1, timeout: '300ms' };

export const tools = {
  read: { effect: 'read', timeout: '300ms' },
  note: quick,
  stamp: { ...quick, idempotent: true },
  refund: quick,
  post: { ...quick, risk: 0.5 },
  pay: { ...quick, risk: 0.9, blastRadius: 'irreversible' },
  mail: { ...quick, blastRadius: 'external', executor: 'committer' },
  sync: { ...quick, executor: 'committer', idempotent: true },
  wire: { ...quick, risk: 0.9, executor: 'committer', signatures: 2 },
};

export const TOOLS = Object.keys(tools);
export const AGENTS = ['lead', 'clerk', 'helper'];
export const REFUND_CAP = 90;
export const ROLES = { alice: [], bob: ['controller'], carol: ['controller'], dave: ['controller'], erin: ['cfo'] };

const policies = `permit (principal, action, resource);
@id("cap") forbid (principal, action == Action::"refund", resource) when { context.arguments.cents > ${REFUND_CAP} };`;

const spending = { tools: ['refund', 'pay', 'wire'], sum: 'cents', per: '700ms' };

function contract({ allowOwn = false, signatures = 1, onViolation = 'suspend-grant', without = [], scope }) {
  const yaml = JSON.stringify({
    agents: {
      lead: { tools: TOOLS },
      clerk: { tools: TOOLS.filter((tool) => !without.includes(tool)) },
      helper: { tools: ['read', 'note', 'refund', 'pay', 'sync'] },
    },
    tools: { ...tools, pay: { ...tools.pay, signatures } },
    // The second budget has another name and scope in each contract.
    budgets: { spend: { ...spending, max: 200 }, [`each-${scope}`]: { ...spending, max: 150, scope } },
    runs: { stayOpen: '150ms' },
    approvals: {
      approvers: ['controller'],
      escalateAfter: '400ms',
      escalateTo: ['cfo'],
      expireAfter: '1200ms',
      allowOwn,
    },
    onViolation,
  });
  return { yaml, policies };
}

export const CONTRACTS = [
  contract({ scope: 'person' }),
  contract({ allowOwn: true, signatures: 2, scope: 'agent' }),
  contract({ onViolation: 'suspend-agent', without: ['note', 'mail'], scope: 'run' }),
];

/** The call's own arguments say what the auditor's check will do, so that the model knows too. */
export const auditor = {
  checks: {
    post: {
      balanced({ arguments: { check } }) {
        if (check === 'throws') throw new Error('The check broke.');
        return check === 'hangs' ? new Promise(() => {}) : check !== 'fails';
      },
    },
  },
};
