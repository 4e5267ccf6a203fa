import type { ContractSource } from './contract.js';
import { DEFAULT_FILES } from './source.js';

const YAML = `# The contract: which agents exist, what they may do, and who must approve.
# It names roles, never people. After an edit, run "custody apply" to put it into effect.

mode: enforce # or observe: record verdicts without acting on them

agents:
  clerk:
    tools: [read_file, write_file, send_email, pay]
    # delegatesTo: [clerk] # by default, any agent declared here
    # dataClasses: [finance] # by default, every class

tools:
  read_file:
    effect: read # risk 0
    # paths: [path] # for policies about files, which then see one spelling of each
    # relativeTo: /srv/files # where the tool looks for a relative path
  write_file:
    effect: write # risk 0.5, unless you say otherwise
    risk: 0.1
  send_email:
    effect: write
    blastRadius: external # it leaves the organisation: risk 0.7
  pay:
    effect: write
    blastRadius: irreversible # risk 0.9
    approvers: [controller] # roles; [] means nobody
    arguments: [cents, payee, invoice] # so that a misspelt argument below, or in a policy, is caught
    businessKey: [invoice] # a second payment of one invoice is held for a person
    dataClasses: [finance]
    # signatures: 2 # distinct people; by default 1
    # executor: committer # "custody commit" runs it, so the agent never holds the credentials
    # idempotent: true # only then may a call whose outcome is unknown be repeated
    # timeout: 5m # past it, a missing outcome reads as unknown

# Below confirm, an action is admitted. Below approve, the checks must confirm it. From there up, a person approves.
thresholds: { confirm: 0.2, approve: 0.7 }

approvals:
  approvers: [approver] # for tools that name none
  expireAfter: 24h # an unanswered proposal is then denied
  allowOwn: false # whether people may approve actions of their own runs
  # escalateAfter: 1h
  # escalateTo: [cfo]

# A budget counts across all people, agents and runs, unless its scope is person, agent or run.
budgets:
  emails: { tools: [send_email], calls: 20, per: 1h }
  per-payee: { tools: [pay], sum: cents, max: 1000000, per: 1d, by: payee }

delegation: { maxDepth: 8 }

# What happens when an agent calls a declared tool that its grant does not hold.
onViolation: suspend-grant # or suspend-agent

# Entitlements: a tool's data classes must be covered by the roles of the person that the agent acts for.
# roles:
#   controller: { dataClasses: [finance] }

# Who owns each type of decision, and the role that hears of another agent making it.
# decisions:
#   refund: { owner: clerk, escalateTo: controller }

# A change to this contract needs a second signer with one of these roles.
# changes: { approvers: [compliance] }

policies: ${DEFAULT_FILES.policies}
`;

/** How every policies file that Custody writes begins. */
export const POLICIES_PREAMBLE = `// Cedar policies, which judge each call by its arguments.
// A call needs a matching permit, and any matching forbid wins. A policy that fails denies the call.
//
//   principal           Agent::"name"
//   action              Action::"tool"
//   context.arguments   the call's arguments; test an optional one with "has" before reading it
//   context.depth       how far down a chain of delegation the call is made
//   context.roles       the roles of the person that the agent acts for

@id("allow-granted-tools")
permit (principal, action, resource);
`;

const EXAMPLE_POLICIES = `
@id("pay-cap")
forbid (principal, action == Action::"pay", resource)
when { context.arguments.cents > 500000 };

@id("pay-positive")
forbid (principal, action == Action::"pay", resource)
when { context.arguments.cents <= 0 };

// @risk raises the risk of the calls that a permit matches, here so that a person must approve.
// @id("review-config")
// @risk("0.8")
// permit (principal, action == Action::"write_file", resource)
// when { context.arguments.path like "*.yaml" };

// @onViolation suspends the grant, as well as denying the call.
// @id("no-private-keys")
// @onViolation("suspend")
// forbid (principal, action == Action::"read_file", resource)
// when { context.arguments.path like "*.pem" };
`;

export function starterContract(): ContractSource {
  return { yaml: YAML, policies: POLICIES_PREAMBLE + EXAMPLE_POLICIES };
}
