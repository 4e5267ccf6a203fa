agents:
  support: { tools: [look_up, refund] }
  payments: { tools: [refund] }
tools:
  look_up: { effect: read }
  refund: { effect: write, risk: 0.9, approvers: [controller] }
