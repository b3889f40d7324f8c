/** The test Electron has no default app. This stands in for it: `electron [-r MODULE] FOLDER_OR_FILE`. */
import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { app } from 'electron';

const { values, positionals } = parseArgs({
  args: process.argv.slice(1),
  options: { require: { type: 'string', short: 'r' } },
  strict: false,
});
if (typeof values.require === 'string') createRequire(import.meta.url)(resolve(values.require));

Object.defineProperty(process, 'defaultApp', { value: true });
Object.defineProperty(app, 'isPackaged', { value: false });

const target = resolve(positionals[0] ?? '.');
const isFolder = statSync(target).isDirectory();
const manifest = isFolder ? JSON.parse(readFileSync(join(target, 'package.json'), 'utf8')) : {};
// Electron's default app uses these two setters, which its published types leave out.
const internals = /** @type {{ setAppPath(path: string): void, setVersion(version: string): void }} */ (
  /** @type {unknown} */ (app)
);
internals.setAppPath(isFolder ? target : dirname(target));
if (isFolder) {
  app.setName(manifest.productName ?? manifest.name);
  internals.setVersion(manifest.version);
  if (manifest.v8Flags) (await import('node:v8')).setFlagsFromString(manifest.v8Flags);
}
await import(pathToFileURL(isFolder ? join(target, manifest.main) : target).href);
