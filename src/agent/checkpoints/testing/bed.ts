/** A workspace, a sessions folder and a store in a scratch folder, for tests and benchmarks. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Destination, Preview, RewindResult } from '../../../shared/checkpoints.ts';
import { capture, type CaptureRequest, type CaptureResult } from '../capture.ts';
import { sha256 } from '../session/blobs.ts';
import { Session } from '../session/session.ts';
import { CheckpointStore, type StoreOptions } from '../store.ts';

export const SESSION = 'shift';

export interface StoredEvent {
  id: string;
  sequence: number;
  type: string;
  payload: Record<string, unknown>;
}

/** Each file under a folder as its text, led by its mode unless that is 644; each link as `-> target`. */
export function filesIn(root: string, folder = ''): Record<string, string> {
  const entries = fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const [name, path] = [join(folder, entry.name), join(root, folder, entry.name)];
    if (entry.isDirectory()) return Object.entries(filesIn(root, name));
    if (!entry.isFile()) return [[name, entry.isSymbolicLink() ? `-> ${fs.readlinkSync(path)}` : 'special']];
    const mode = (fs.statSync(path).mode & 0o777).toString(8);
    return [[name, `${mode === '644' ? '' : `${mode} `}${fs.readFileSync(path, 'utf8')}`]];
  });
  return Object.fromEntries(entries);
}

export class Bed {
  readonly root: string;
  readonly workspace: string;
  readonly outside: string;
  readonly options: StoreOptions;
  readonly store: CheckpointStore;

  constructor(root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'allstop-rewind-')))) {
    this.root = root;
    this.workspace = join(root, 'home', 'workspace');
    this.outside = join(root, 'outside');
    this.options = {
      sessionsDir: join(root, 'sessions'),
      savesDir: join(root, 'saves'),
      allowedRoots: [join(root, 'home')],
    };
    this.store = new CheckpointStore(this.options);
    for (const folder of [this.workspace, this.outside]) fs.mkdirSync(folder, { recursive: true });
  }

  dispose(): void {
    fs.rmSync(this.root, { recursive: true, force: true });
  }

  /** What `allstop agent` needs in order to serve these sessions. */
  agentFlags(): string[] {
    const folders = {
      'data-dir': join(this.root, 'data'),
      home: join(this.root, 'home'),
      sessions: this.options.sessionsDir,
    };
    return Object.entries(folders).map(([flag, folder]) => `--${flag}=${folder}`);
  }

  path(name: string): string {
    return join(this.workspace, name);
  }

  sessionPath(name = '', session = SESSION): string {
    return join(this.options.sessionsDir, session, name);
  }

  blobPath(content: string, session = SESSION): string {
    return this.sessionPath(`checkpoints/blobs/${sha256(content)}`, session);
  }

  /** Null removes a file or a folder. */
  write(files: Record<string, string | Buffer | null>, mode = 0o644): void {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) {
        fs.rmSync(this.path(name), { recursive: true });
        continue;
      }
      fs.mkdirSync(dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content);
      fs.chmodSync(this.path(name), mode);
    }
  }

  files(): Record<string, string> {
    return filesIn(this.workspace);
  }

  capture(paths: string[], more: Partial<CaptureRequest> = {}): CaptureResult {
    return capture({
      sessionsDir: this.options.sessionsDir,
      session: SESSION,
      tool: 'edit',
      paths,
      from: this.workspace,
      ...more,
    });
  }

  /** A tool call: a checkpoint, then the change. */
  edit(files: Record<string, string | null>, more: Partial<CaptureRequest> = {}): void {
    this.capture(Object.keys(files), more);
    this.write(files);
  }

  /** Adds an event as another writer would. */
  append(type: string, payload: object, now = new Date()): number {
    Session.create(this.options.sessionsDir, SESSION, { cwd: this.workspace }, now);
    return Session.use(this.options.sessionsDir, SESSION, (session) =>
      session.locked(() => session.append(type, payload, now)),
    );
  }

  /** Adds a checkpoint as zero writes one, with paths as the tool spelled them. `text` becomes a blob. */
  appendAsZero(...entries: { path: string; text?: string; [field: string]: unknown }[]): number {
    const files = entries.map(({ text, ...entry }) => (text === undefined ? entry : { blob: sha256(text), ...entry }));
    const sequence = this.append('session_checkpoint', { tool: 'edit_file', files });
    fs.mkdirSync(this.sessionPath('checkpoints/blobs'), { recursive: true });
    for (const { text } of entries) if (text !== undefined) fs.writeFileSync(this.blobPath(text), text);
    return sequence;
  }

  log(session = SESSION): string {
    return fs.readFileSync(this.sessionPath('events.jsonl', session), 'utf8');
  }

  events(session = SESSION): StoredEvent[] {
    return this.log(session)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as StoredEvent);
  }

  metadata(session = SESSION): Record<string, unknown> {
    return JSON.parse(fs.readFileSync(this.sessionPath('metadata.json', session), 'utf8')) as Record<string, unknown>;
  }

  blobs(session = SESSION): string[] {
    const folder = this.sessionPath('checkpoints/blobs', session);
    return fs.existsSync(folder) ? fs.readdirSync(folder).sort() : [];
  }

  preview(to: number | Destination, session = SESSION): Preview {
    return this.store.preview(session, typeof to === 'number' ? { sequence: to } : to, { offset: 0, limit: 200 });
  }

  /** Previews, then goes ahead on the operator's word that the writer has stopped. */
  rewind(to: number | Destination, session = SESSION): RewindResult {
    const destination = typeof to === 'number' ? { sequence: to } : to;
    const { token } = this.store.preview(session, destination, { offset: 0, limit: 0 });
    return this.store.rewind(session, destination, { token, writerStopped: true });
  }
}
