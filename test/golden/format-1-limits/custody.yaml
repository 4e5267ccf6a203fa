agents:
  clerk: { tools: [read, pay] }
tools:
  read: { effect: read }
  pay: { effect: write, risk: 0.1, approvers: [controller], businessKey: [vendor, invoice] }
budgets:
  total: { tools: [pay], sum: cents, max: 50000, per: 30000d }
  by-vendor: { tools: [pay], sum: cents, max: 30000, per: 30000d, by: vendor }
