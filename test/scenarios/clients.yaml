# What every client of `custody serve` must do. clients.test.ts runs these against the TypeScript client, and
# python/tests/test_scenarios.py against both Python clients. Options have the names that they have on the wire.
#
# A scenario is one run of alice's `clerk`, under a standing grant. `carol` and `dave` are controllers.
#
#   steps     In order. A step's first key is what it does:
#               call: TOOL        with `arguments`. Its code returns "done", unless it `does` one of
#                                 `throw`, `doubt` (it says `unknown-outcome`) or `decline` (it says `no-effect`).
#               propose: TOOL     the same, for the committer
#               outcomeOf: ID
#               decide: DECISION, reply: CONTENT
#               delegate: AGENT, handoff: AGENT, claim: KEY     with `steps` of their own, if they go on
#               handOn: true      asks for this agent's headers
#               join: AGENT       a new client does its `steps`, as the agent `here`, the run's `first`, or the one
#                                 that `handed` its headers on
#               read: KEY, write: KEY                           keys are private to the scenario
#               revoke: grant | run, approve: ID
#             `with` holds its options. `as` names its id, which `$name` then stands for.
#             `whenPending` lists what others do while a call waits: `approve: PERSON`, `reject: PERSON`,
#             `revoke: run`, `commit: return | throw | doubt`, or `giveUp: true`, which ends the wait.
#             `gives` is part of what it must return, and `fails` part of its error. Without `fails` it must succeed.
#   afterwards  Steps that a new client takes as the first agent, after the run's end.
#   ran       Every execution of a tool's code, as [tool, arguments].
#   actions   Part of each action in the ledger, oldest first.
#   why       For an id, part of each step of its chain.
contract: |
  agents:
    clerk: { tools: [read, note, send, pay, wire, move] }
    helper: { tools: [read, note, pay] }
  tools:
    read: { effect: read }
    note: { effect: write, risk: 0.1 }
    send: { effect: write, risk: 0.1, blastRadius: external }
    pay: { effect: write, risk: 0.9, approvers: [controller] }
    wire: { effect: write, risk: 0.9, approvers: [controller], signatures: 2 }
    move: { effect: write, risk: 0.1, executor: committer }
  decisions:
    refund: { owner: helper }

scenarios:
  - name: records an allowed call with its arguments, result and cause
    steps:
      - { decide: { chosen: look, model: m-1, promptVersion: v2, seed: 7, inputTokens: 11 }, as: choice }
      - call: read
        arguments: { path: "Zürich/किरण 🧾", lines: [1, 2.5, null], deep: { flag: true } }
        with: { causes: [$choice] }
        as: reading
        gives: done
    ran: [[read, { path: "Zürich/किरण 🧾", lines: [1, 2.5, null], deep: { flag: true } }]]
    actions: [{ tool: read, agent: clerk, person: alice, basis: enforced, outcome: ok }]
    why:
      choice:
        [{ kind: trigger }, { kind: decision, chosen: look, model: m-1, promptVersion: v2, seed: 7, inputTokens: 11 }]
      reading:
        - { kind: trigger, person: alice, channel: email, content: Pay invoice 17. }
        - {
            kind: action,
            causes: [$choice],
            result: done,
            arguments: { path: "Zürich/किरण 🧾", lines: [1, 2.5, null] },
          }

  - name: does not run an undeclared tool
    steps: [{ call: shred, arguments: {}, fails: { code: denied, reason: undeclared-tool } }]
    ran: []
    actions: [{ outcome: denied }]

  - name: gives the caller a tool's own error, and records it
    steps: [{ call: read, arguments: {}, does: throw, as: reading, fails: { message: The disk is full. } }]
    ran: [[read, {}]]
    actions: [{ outcome: error }]
    why:
      reading: [{ kind: trigger }, { result: { message: The disk is full. } }]

  - name: records a tool that cannot tell as unknown
    steps: [{ call: note, arguments: {}, does: doubt, fails: { code: unknown-outcome } }]
    ran: [[note, {}]]
    actions: [{ outcome: unknown }]

  - name: leaves an external write that throws unknown, unless it says that it had no effect
    steps:
      - { call: send, arguments: { page: 1 }, does: throw, fails: { message: The disk is full. } }
      - { call: send, arguments: { page: 2 }, does: decline, fails: { code: no-effect } }
    ran: [[send, { page: 1 }], [send, { page: 2 }]]
    actions: [{ outcome: unknown }, { outcome: error }]

  - name: admits nothing after the run's end
    steps: []
    afterwards: [{ call: note, arguments: {}, fails: { code: denied, reason: run-ended } }]
    ran: []
    actions: [{ outcome: denied }]

  - name: keeps open only the work that it handed on
    steps: [{ delegate: helper, steps: [{ handOn: true }] }]
    afterwards:
      - { call: note, arguments: { page: 1 }, fails: { code: denied, reason: run-ended } }
      - { join: handed, steps: [{ call: note, arguments: { page: 2 } }] }
    ran: [[note, { page: 2 }]]
    actions: [{ agent: clerk, outcome: denied }, { agent: helper, outcome: ok }]

  - name: runs a held call once two people have signed
    steps: [{ call: wire, arguments: { cents: 5 }, whenPending: [{ approve: carol }, { approve: dave }], gives: done }]
    ran: [[wire, { cents: 5 }]]
    actions: [{ verdict: held, outcome: ok }]

  - name: does not run a call that one signed and the other rejected
    steps:
      - call: wire
        arguments: { cents: 5 }
        whenPending: [{ approve: carol }, { reject: dave }]
        fails: { code: denied, reason: rejected }
    ran: []
    actions: [{ outcome: denied }]

  - name: does not run a held call whose run is revoked meanwhile
    steps: [{ call: pay, arguments: {}, whenPending: [{ revoke: run }], fails: { code: denied, reason: revoked } }]
    ran: []
    actions: [{ outcome: denied }]

  - name: picks an approved call up in another process, and runs it once
    steps:
      - { call: pay, arguments: { cents: 9 }, as: held, whenPending: [{ giveUp: true }], fails: {} }
      - approve: $held
      - join: here
        steps: [{ call: pay, arguments: { cents: 9 }, with: { rejoin: true }, gives: done }]
    ran: [[pay, { cents: 9 }]]
    actions: [{ id: $held, outcome: ok }]

  - name: narrows a delegate, and gives the delegator its own authority back
    steps:
      - delegate: helper
        with: { task: Look it up., tools: [read], expiresInMs: 600000 }
        steps:
          - { call: read, arguments: {}, as: reading }
          - { reply: Found it., as: answer }
          - { call: note, arguments: {}, fails: { code: denied, reason: outside-grant } }
      - { call: note, arguments: {} }
    ran: [[read, {}], [note, {}]]
    actions: [{ agent: helper, outcome: ok }, { agent: helper, outcome: denied }, { agent: clerk, outcome: ok }]
    why:
      reading: [{ person: alice }, { kind: delegation, from: clerk, agent: helper, task: Look it up. }, { tool: read }]
      answer: [{ kind: trigger }, { kind: delegation }, { kind: reply, agent: helper, content: Found it. }]

  - name: does none of the work of a delegation that would widen
    steps:
      - delegate: helper
        with: { tools: [wire] }
        steps: [{ call: read, arguments: {} }]
        fails: { code: denied }
    ran: []
    actions: []

  - name: stops a delegate whose grant is revoked in mid-task
    steps:
      - delegate: helper
        steps:
          - { call: read, arguments: { page: 1 } }
          - revoke: grant
          - { call: read, arguments: { page: 2 }, fails: { code: denied, reason: revoked } }
    ran: [[read, { page: 1 }]]
    actions: [{ outcome: ok }, { outcome: denied }]

  - name: joins as the delegate whose headers it was given
    steps:
      - delegate: helper
        steps: [{ join: here, steps: [{ call: read, arguments: {}, as: reading }] }]
    ran: [[read, {}]]
    actions: [{ agent: helper, outcome: ok }]
    why:
      reading: [{ person: alice }, { kind: delegation, agent: helper }, { tool: read }]

  - name: records a handoff, and carries on as its receiver
    steps:
      - { handoff: helper, with: { content: For your files. }, as: passed }
      - handoff: helper
        with: { content: Take over., tools: [read] }
        steps: [{ call: read, arguments: {}, as: reading }]
    ran: [[read, {}]]
    actions: [{ agent: helper, outcome: ok }]
    why:
      passed: [{ kind: trigger }, { kind: handoff, from: clerk, agent: helper, content: For your files. }]
      reading: [{ kind: trigger }, { kind: handoff, content: Take over. }, { tool: read }]

  - name: refuses a decision that another agent owns
    steps: [{ decide: { type: refund, chosen: refund }, fails: { code: denied, reason: not-owner } }]
    ran: []
    actions: []

  - name: versions shared state, and cites a read in the next decision
    steps:
      - { read: price, gives: { version: 0 } }
      - { write: price, value: { cents: 5 }, with: { basedOn: 0 }, gives: { version: 1 } }
      - { write: price, value: { cents: 6 }, with: { basedOn: 0 }, fails: { code: conflict } }
      - { read: price, as: seen, gives: { version: 1, value: { cents: 5 } } }
      - { decide: { chosen: keep }, as: choice }
    ran: []
    actions: []
    why:
      choice: [{ kind: trigger }, { causes: [$seen] }]

  - name: keeps another agent off a record until its claim ends
    steps:
      - delegate: helper
        steps:
          [{ claim: order, steps: [{ join: first, steps: [{ claim: order, steps: [], fails: { code: conflict } }] }] }]
      - { claim: order, steps: [] }
    ran: []
    actions: []

  - name: gives the committer's result, and never calls the agent's own code
    steps: [{ call: move, arguments: { cents: 3 }, whenPending: [{ commit: return }], gives: committed }]
    ran: [[committer, { cents: 3 }]]
    actions: [{ outcome: ok }]

  - name: says how the committer's handler failed
    steps:
      - { call: move, arguments: { page: 1 }, whenPending: [{ commit: throw }], fails: { code: tool-failed } }
      - { call: move, arguments: { page: 2 }, whenPending: [{ commit: doubt }], fails: { code: unknown-outcome } }
    ran: [[committer, { page: 1 }], [committer, { page: 2 }]]
    actions: [{ outcome: error }, { outcome: unknown }]

  - name: gives the recorded result of its own call to another process
    steps:
      - { call: read, arguments: {}, as: reading }
      - { join: here, steps: [{ outcomeOf: $reading, gives: { outcome: ok, result: done } }] }
      - { delegate: helper, steps: [{ outcomeOf: $reading, fails: { code: forbidden } }] }
      - { call: pay, arguments: {}, as: held, whenPending: [{ giveUp: true }], fails: {} }
      - { outcomeOf: $held, fails: { code: conflict } }
    ran: [[read, {}]]
    actions: [{ outcome: ok }, { outcome: pending }]

  - name: gives a proposal's end as a result, to any process
    steps:
      - propose: move
        arguments: { cents: 3 }
        as: moved
        whenPending: [{ commit: return }]
        gives: { outcome: ok, result: committed }
      - { join: here, steps: [{ outcomeOf: $moved, gives: { id: $moved, outcome: ok, result: committed } }] }
      - { propose: shred, arguments: {}, gives: { outcome: denied, reason: undeclared-tool } }
    ran: [[committer, { cents: 3 }]]
    actions: [{ outcome: ok }, { outcome: denied }]
