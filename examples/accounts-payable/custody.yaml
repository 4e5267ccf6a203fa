agents:
  clerk: { tools: [read_inbox, look_up_vendor, pay], delegatesTo: [payments] }
  payments: { tools: [look_up_vendor, pay], delegatesTo: [] }
tools:
  read_inbox: { effect: read, untrusted: true }
  look_up_vendor: { effect: read }
  pay:
    effect: write
    blastRadius: irreversible
    risk: 0.1
    destinations: [account]
    businessKey: [invoice]
    approvers: [controller]
    signatures: 2
policies: policies.cedar
