/** A folder under `src/` imports only from itself and from the rows above its own. */
const rows = [
  ['model'],
  ['proof', 'contract', 'http'],
  ['store'],
  ['ledger'],
  ['authority'],
  ['steps'],
  ['origins', 'ingest', 'memory', 'retention'],
  ['gate'],
  ['watch', 'workflow'],
  ['investigate'],
  ['archive', 'witness', 'feeds'],
  ['backup'],
  ['operations'],
  ['client'],
  ['server', 'adapters'],
  ['cli'],
];

const layering = rows.flatMap((row, at) =>
  row.map((folder) => ({
    name: `${folder}-imports-upwards`,
    severity: 'error',
    from: { path: `^src/${folder}/` },
    to: { path: '^src/', pathNot: `^src/(${[...rows.slice(0, at).flat(), folder].join('|')})/` },
  })),
);

module.exports = {
  forbidden: [
    ...layering,
    {
      name: 'every-folder-has-a-row',
      severity: 'error',
      from: {},
      to: { path: '^src/[^/]+/', pathNot: `^src/(${rows.flat().join('|')})/` },
    },
    {
      name: 'no-io-in-model-or-proof',
      severity: 'error',
      from: { path: '^src/(model|proof)/' },
      to: { dependencyTypes: ['core'], pathNot: '^(node:)?crypto$' },
    },
    {
      name: 'verifier-is-independent-of-the-writer',
      severity: 'error',
      from: { path: '^src/verify\\.ts$' },
      to: { path: '^src/', pathNot: '^src/(model|proof)/', reachable: true },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    // An optional peer is installed only beside its tests.
    {
      name: 'imports-resolve',
      severity: 'error',
      from: {},
      to: { couldNotResolve: true, pathNot: '^(@openai/agents-core|@temporalio)/' },
    },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
