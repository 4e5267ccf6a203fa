/** A folder under `src/` imports only from itself and from the rows above its own. */
const rows = [
  ['model'],
  ['proof', 'contract', 'http', 'sqlite'],
  ['store'],
  ['ledger'],
  ['authority', 'witness'],
  ['steps'],
  ['origins', 'ingest', 'memory', 'retention'],
  ['gate'],
  ['watch', 'workflow'],
  ['investigate'],
  ['archive', 'feeds'],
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

const { dependencies, optionalDependencies, peerDependencies } = require('./package.json');

/** Matches those packages, whether they are installed or only named. */
const anyOf = (packages) => `(^|node_modules/)(${Object.keys(packages).join('|')})(/|$)`;
const USING_PEERS = '^src/(adapters/(ai-sdk|langchain|openai-agents|openclaw|temporal)/|feeds/kafka/worker)';
/** The examples import the package by its name, which leads to the build once there is one. */
const OWN_PACKAGE = '^(agent-custody(/|$)|dist/)';

/** An installed package has only its own files, Node's modules and its `dependencies`. */
const shipping = [
  [{ path: '^src/', pathNot: USING_PEERS }, ['^src/']],
  [{ path: USING_PEERS }, ['^src/', anyOf(peerDependencies)]],
  [{ path: '^examples/', pathNot: '^examples/kafka/' }, ['^examples/', OWN_PACKAGE]],
  [{ path: '^examples/kafka/' }, ['^examples/', OWN_PACKAGE, anyOf(peerDependencies)]],
].map(([from, allowed]) => ({
  name: 'imports-only-what-is-shipped',
  severity: 'error',
  from,
  to: { dependencyTypesNot: ['core'], pathNot: [...allowed, anyOf({ ...dependencies, ...optionalDependencies })] },
}));

module.exports = {
  forbidden: [
    ...layering,
    ...shipping,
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
    // With `Ledger.store` private, this leaves other folders no way to a row. Provisioning sets up roles, and reads none.
    {
      name: 'only-the-ledger-sees-the-store',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/(ledger|store)/' },
      to: { path: '^src/(store/|ledger/internals)', pathNot: '^src/store/roles' },
    },
    {
      name: 'one-module-chooses-the-sqlite-addon',
      severity: 'error',
      from: { pathNot: '^src/sqlite/' },
      to: { path: '(^|node_modules/)better-sqlite3' },
    },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    // An optional peer is installed only beside its tests.
    {
      name: 'imports-resolve',
      severity: 'error',
      from: {},
      to: { couldNotResolve: true, pathNot: [anyOf(peerDependencies), OWN_PACKAGE] },
    },
  ],
  options: {
    parser: 'swc',
    doNotFollow: { path: 'node_modules|^dist/' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
