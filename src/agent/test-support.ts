/** Set-up shared by the agent's tests. */
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'allstop-agent-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeFiles(root: string, files: Record<string, string | Buffer>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** Every path below a folder with its mode and its bytes or link target. */
export function snapshot(root: string, within = ''): Record<string, string> {
  const entries = readdirSync(join(root, within)).map((name): Record<string, string> => {
    const path = join(within, name);
    const stat = lstatSync(join(root, path));
    const mode = (stat.mode & 0o7777).toString(8);
    if (stat.isSymbolicLink()) return { [path]: `-> ${readlinkSync(join(root, path))}` };
    if (stat.isDirectory()) return { [`${path}/`]: mode, ...snapshot(root, path) };
    return { [path]: `${mode} ${readFileSync(join(root, path), 'latin1')}` };
  });
  return Object.assign({}, ...entries) as Record<string, string>;
}
