# The close's agents only compute, so none of them holds a tool.
agents:
  closer: { tools: [] }
  extractor: { tools: [] }
  matcher: { tools: [] }
  explainer: { tools: [] }
  router: { tools: [] }
tools: {}
