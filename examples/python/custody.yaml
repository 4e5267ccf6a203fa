agents:
  clerk: { tools: [read_file, pay] }
tools:
  read_file: { effect: read }
  pay: { effect: write, risk: 0.9, approvers: [controller] }
