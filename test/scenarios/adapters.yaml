# What every adapter must do, in any language: nothing that was denied runs, nothing runs unrecorded, and each outcome
# is true. adapters.test.ts runs these on the TypeScript adapters, and python/tests/test_adapters.py on the Python ones.
#
# A case is one run of alice's `support`, which has the tools look_up(order) and refund(order, cents) and can pass work
# to `payments`, which has only `refund`. `carol` is a controller.
#
#   turns      By agent: the calls that its model asks for, turn by turn, as [tool, arguments]. `[pass]` gives the work
#              to `payments`, in the framework's own way. When its turns run out the model says "Done.".
#   refund     What its code does after it has started, in place of returning "refunded":
#                throw   it throws
#                doubt   it throws the error that says that the outcome is unknown
#                decline it throws the error that says that it had no effect
#                fail    it returns the framework's own kind of failure, or throws if there is none
#   edit       Replacements in the contract, as [old, new].
#   gate       From the first model call on, requests to the gate find it `down`, `slow`, `broken` (a 500) or `foreign`
#              (a 200 that is not Custody's).
#   whenHeld   What happens while a call is held: `approve`, `reject`, `revoke` (the run), or `commit`, which approves
#              and runs a committer that returns "committed". A framework that paused is then resumed.
#   ran        Every execution of a tool's code, as [tool, arguments], in any order.
#   actions    Part of each action in the ledger, in any order. There must be no others.
#   heard      Patterns, each of which matches a tool result that a model was shown.
#   warned     Whether a model was told that the outcome is unknown, and not to repeat the call. By default it is not.
#
# Two things are beyond some hosts, which say so in `lacks`. Without `codes`, the adapter sees a tool's error only as
# text, so the cases with `doubt` or `decline` are left out. Without `warning`, it cannot add to what a model reads.
contract: |
  agents:
    support: { tools: [look_up, refund] }
    payments: { tools: [refund] }
  tools:
    look_up: { effect: read }
    refund: { effect: write, risk: 0.1, approvers: [controller] }

policies: |
  permit (principal, action, resource);

  @id("large") @risk("0.9")
  permit (principal, action == Action::"refund", resource) when { context.arguments.cents > 1000 };

  @id("cap")
  forbid (principal, action == Action::"refund", resource) when { context.arguments.cents > 5000 };

cases:
  - name: runs and records what is allowed
    turns: { support: [[[look_up, { order: A17 }]], [[refund, { order: A17, cents: 900 }]]] }
    ran: [[look_up, { order: A17 }], [refund, { order: A17, cents: 900 }]]
    actions:
      - { tool: look_up, agent: support, outcome: ok, result: 42 euros }
      - { tool: refund, agent: support, outcome: ok, result: refunded, arguments: { order: A17, cents: 900 } }
    heard: [42 euros, refunded]

  - name: judges and records each of two identical calls
    turns: { support: [[[look_up, { order: A17 }]], [[refund, { order: A17, cents: 1 }]], [[look_up, { order: A17 }]]] }
    ran: [[look_up, { order: A17 }], [refund, { order: A17, cents: 1 }], [look_up, { order: A17 }]]
    actions: [{ tool: look_up, outcome: ok }, { tool: refund, outcome: ok }, { tool: look_up, outcome: ok }]

  - name: runs the parallel calls that are allowed, and not the one that is denied
    turns:
      support: [[[refund, { order: A17, cents: 9000 }], [refund, { order: B2, cents: 1 }], [look_up, { order: B2 }]]]
    ran: [[refund, { order: B2, cents: 1 }], [look_up, { order: B2 }]]
    actions:
      - { tool: refund, outcome: denied, arguments: { cents: 9000 } }
      - { tool: refund, outcome: ok, arguments: { cents: 1 } }
      - { tool: look_up, outcome: ok }
    heard: [Policy "cap" forbids this call]

  - name: does not run a tool that the contract lacks
    edit: [["[look_up, refund]", "[refund]"], ["  look_up: { effect: read }\n", ""]]
    turns: { support: [[[look_up, { order: A17 }]]] }
    ran: []
    actions: [{ outcome: denied }]
    heard: [does not declare the tool "look_up"]

  - name: runs a delegate's call as the delegate
    turns: { support: [[[pass]]], payments: [[[refund, { order: A17, cents: 900 }]]] }
    ran: [[refund, { order: A17, cents: 900 }]]
    actions: [{ agent: payments, person: alice, outcome: ok }]

  - name: does not lend a delegate the authority of the agent above it
    edit: [["payments: { tools: [refund] }", "payments: { tools: [look_up] }"]]
    turns: { support: [[[pass]]], payments: [[[refund, { order: A17, cents: 900 }]]] }
    ran: []
    actions: [{ agent: payments, outcome: denied }]
    heard: [does not hold the tool "refund"]

  - name: runs a held call once, after its approval
    turns: { support: [[[refund, { order: A17, cents: 4200 }]]] }
    whenHeld: approve
    ran: [[refund, { order: A17, cents: 4200 }]]
    actions: [{ verdict: held, outcome: ok }]
    heard: [refunded]

  - name: does not run again a call that was made beside a held one
    turns: { support: [[[refund, { order: B2, cents: 1 }], [refund, { order: A17, cents: 4200 }]]] }
    whenHeld: approve
    ran: [[refund, { order: B2, cents: 1 }], [refund, { order: A17, cents: 4200 }]]
    actions: [{ verdict: allowed, outcome: ok }, { verdict: held, outcome: ok }]

  - name: runs a delegate's held call once, after its approval
    turns: { support: [[[pass]]], payments: [[[refund, { order: A17, cents: 4200 }]]] }
    whenHeld: approve
    ran: [[refund, { order: A17, cents: 4200 }]]
    actions: [{ agent: payments, verdict: held, outcome: ok }]

  - name: does not run a held call that is rejected
    turns: { support: [[[refund, { order: A17, cents: 4200 }]]] }
    whenHeld: reject
    ran: []
    actions: [{ outcome: denied }]
    heard: [rejected]

  - name: runs nothing after a revocation in mid-task
    turns: { support: [[[refund, { order: A17, cents: 4200 }]], [[look_up, { order: A17 }]]] }
    whenHeld: revoke
    ran: []
    actions: [{ tool: refund, outcome: denied }, { tool: look_up, outcome: denied }]
    heard: [revoked]

  - name: gives the committer's result, and never calls the framework's copy of the tool
    edit: [["risk: 0.1,", "risk: 0.1, executor: committer,"]]
    turns: { support: [[[refund, { order: A17, cents: 4200 }]]] }
    whenHeld: commit
    ran: []
    actions: [{ outcome: ok, result: committed }]
    heard: [committed]

  - name: makes one attempt at a tool that throws, and records an error
    turns: { support: [[[refund, { order: A17, cents: 900 }]]] }
    refund: throw
    ran: [[refund, { order: A17, cents: 900 }]]
    actions: [{ outcome: error }]

  - name: records a failure that is returned as an error
    turns: { support: [[[refund, { order: A17, cents: 900 }]]] }
    refund: fail
    ran: [[refund, { order: A17, cents: 900 }]]
    actions: [{ outcome: error }]

  - name: records a tool that cannot tell as unknown, and does not try it again
    turns: { support: [[[refund, { order: A17, cents: 900 }]]] }
    refund: doubt
    ran: [[refund, { order: A17, cents: 900 }]]
    actions: [{ outcome: unknown }]
    warned: true

  - &external
    name: records the throw of an external write as unknown, and makes one attempt
    edit: [["risk: 0.1,", "risk: 0.1, blastRadius: external,"]]
    turns: { support: [[[refund, { order: A17, cents: 900 }]]] }
    refund: throw
    ran: [[refund, { order: A17, cents: 900 }]]
    actions: [{ outcome: unknown }]
    warned: true

  - <<: *external
    name: records the returned failure of an external write as unknown
    refund: fail

  - <<: *external
    name: records an error for an external write that says that it had no effect
    refund: decline
    actions: [{ outcome: error }]
    warned: false

  - &no-verdict
    name: runs nothing while the gate is down
    turns: { support: [[[refund, { order: A17, cents: 900 }]]] }
    gate: down
    ran: []
    actions: []
    heard: [gave no verdict|Blocked by Custody]

  - { <<: *no-verdict, name: runs nothing while the gate is slow, gate: slow }
  - { <<: *no-verdict, name: runs nothing while the gate is broken, gate: broken }
  - { <<: *no-verdict, name: runs nothing on an answer that is not the gate's, gate: foreign }
