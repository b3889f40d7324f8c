/** The import rule. Each layer may import its own files and those of the layers listed for it. */
const LAYERS = {
  shared: [],
  renderer: ['shared'],
  preload: ['shared'],
  mesh: ['shared'],
  main: ['mesh', 'shared'],
  agent: ['mesh', 'shared'],
  demo: ['agent', 'main', 'mesh', 'shared'],
  cli: ['demo', 'agent', 'main', 'mesh', 'shared'],
};

/** Like the command line, this entry point puts the console and the demo together. */
const ELECTRON_ENTRY = '^src/main/electron/services\\.ts$';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const outside = (layers) => ({ path: '^src/', pathNot: `^src/(${layers.join('|')})/` });

export default {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) =>
      forbid(`${layer}-layer`, { path: `^src/${layer}/`, pathNot: ELECTRON_ENTRY }, outside([layer, ...allowed])),
    ),
    forbid('electron-entry-layer', { path: ELECTRON_ENTRY }, outside(['main', 'demo', ...LAYERS.main])),
    forbid(
      'electron-in-its-host-only',
      { pathNot: '^src/(main/electron|preload)/' },
      { path: '^(node_modules/electron/|electron$|src/main/electron/)' },
    ),
    forbid('no-node-in-a-page', { path: '^src/(shared|renderer|preload)/' }, { dependencyTypes: ['core'] }),
    forbid(
      'no-tooling-in-the-product',
      { path: '^src/' },
      { path: '^(scripts|e2e|interop|bench)/', pathNot: '^scripts/setup/(locations|shell)\\.mjs$' },
    ),
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    forbid('no-unresolved', {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '\\.test\\.tsx?$' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
