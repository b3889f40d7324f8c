import { globSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig, type MainViteConfig, type UserConfig } from 'electron-vite';
import type { Plugin, Rolldown } from 'vite';
import { chunksFor } from './scripts/build/chunks.ts';
import { actionSchemas } from './src/shared/contract.ts';

// The oldest runtime that the build must run in is the test Electron, version 33.
const NODE = 'node20.18';
const CHROMIUM = 'chrome130';

/** These find a compiled binary beside their own files. All else is bundled, which loads faster. */
const NATIVE_PACKAGES = ['better-sqlite3', 'koffi', '@napi-rs/keyring'];
/** ws uses these if they are installed, and does without otherwise. */
const OPTIONAL_PACKAGES = ['bufferutil', 'utf-8-validate'];

const workers = Object.fromEntries(
  globSync('src/**/*.worker.ts').map((file) => [basename(file, '.ts'), resolve(file)]),
);

/** The command's entry, and what it loads on demand that must still be quick, or small. */
const COMMAND_ROOTS = ['main', 'fleet/stop', 'fleet/press', 'checkpoints/capture', 'agent/commands'].map((name) =>
  resolve(`src/cli/${name}.ts`),
);

/** The bridges get their functions' names from here, so that none has to load the contract's schemas. */
const define = { ACTION_NAMES: JSON.stringify(Object.keys(actionSchemas)) };

/** Each bundle carries the licences of the libraries in it. */
const license = { fileName: 'licenses.md' };

/** Vite lists only the libraries that scripts import, and a stylesheet imports the font. */
const fontLicense: Plugin = {
  name: 'font-license',
  generateBundle() {
    const source = readFileSync('node_modules/@fontsource-variable/inter/LICENSE');
    this.emitFile({ type: 'asset', fileName: 'licenses-inter.md', source });
  },
};

function forNode(part: string, input: Record<string, string>, output?: Rolldown.OutputOptions): MainViteConfig {
  return {
    build: {
      target: NODE,
      license: { fileName: `licenses-${part}.md` },
      externalizeDeps: false,
      // Every part goes into one flat folder, so that any module finds a worker beside itself.
      emptyOutDir: false,
      rolldownOptions: {
        input,
        external: [...NATIVE_PACKAGES, ...OPTIONAL_PACKAGES],
        output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js', comments: false, ...output },
      },
    },
  };
}

const window: UserConfig = {
  main: { define, ...forNode('window', { electron: resolve('src/main/electron/main.ts') }) },
  preload: {
    define,
    build: {
      target: NODE,
      externalizeDeps: false,
      // A sandboxed preload cannot be an ES module.
      rolldownOptions: {
        input: resolve('src/preload/index.ts'),
        output: { format: 'cjs', entryFileNames: 'index.cjs' },
      },
    },
  },
  renderer: {
    base: './',
    define,
    plugins: [react(), fontLicense],
    // The content security policy allows no data: URL for fonts, so nothing is inlined.
    build: { target: CHROMIUM, license, minify: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 2000 },
  },
};

/** Built apart, because code that two parts shared would be cut into many small files, which are slow to load. */
export const PARTS: Record<string, UserConfig> = {
  window,
  command: {
    main: forNode(
      'command',
      { cli: resolve('src/cli/main.ts') },
      { codeSplitting: { groups: [chunksFor(COMMAND_ROOTS)] } },
    ),
  },
  workers: { main: forNode('workers', workers) },
};

export default defineConfig(({ mode }) => PARTS[mode] ?? window);
