import { stat } from 'node:fs/promises';
import { publicKeyOf, type Testimony } from '../../mesh/witness/checkpoint.ts';
import type {
  ArchiveReport,
  ArchiveView,
  BundleVerification,
  ExportReport,
  HistoryKeys,
  ImportReport,
  Verification,
} from '../../shared/history-jobs.ts';
import type { HistoryArguments } from '../../shared/history.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { HistoryWork } from './history-job.worker.ts';
import type { LogFile } from './import/import-logs.ts';
import { jobsIn, type Control, type RunJob } from './job-thread.ts';
import type { Journal, JournalOptions } from './journal.ts';
import { secretsIn, type Secrets } from './secrets.ts';
import type { Restore } from './store/seals.ts';
import { verifyInThreads } from './verify/in-threads.ts';

const FLEET_KEY = 'fleet-audit-key';

export interface HistoryOptions extends JournalOptions {
  keys: KeyStore;
  /** The operator's name. */
  actor: string;
  /** Refuses an action that needs an operator who is signed in. */
  authorise?: (what: string) => void;
  /** Where STRANDS_MESH_AUDIT_PSK is looked for; the process's own environment if left out. */
  env?: Record<string, string | undefined>;
  /** Asks witnesses for the checkpoints that they hold under this key. Called before each verification and bundle. */
  askWitnesses?: (publicKey: string) => Promise<Testimony[]>;
}

export type { Control };

/** Long work, each piece in a thread of its own. These take paths, so a screen reaches them only through jobs. */
export class Tasks {
  readonly #options: HistoryOptions;
  readonly #journal: Journal;
  readonly #secrets: Secrets;
  readonly #run: RunJob<HistoryWork>;

  constructor(options: HistoryOptions, journal: Journal) {
    this.#options = options;
    this.#journal = journal;
    this.#secrets = secretsIn(options.keys);
    this.#run = jobsIn('history-job', options.dir, this.#secrets, import.meta.url);
  }

  /** Each witness among `filed` must hold a checkpoint of this history, whatever the others say. */
  async verify(control: Control = {}, filed: Testimony[] = []): Promise<Verification> {
    await this.#journal.seal();
    const testimonies = [...filed.map((kept) => ({ ...kept, required: true })), ...(await this.#testimonies())];
    const verification = await verifyInThreads(this.#options.dir, this.#secrets, testimonies, control);
    const { verdict, headline: summary, verifiedThrough } = verification;
    const { actor, passive = false, onTampered } = this.#options;
    if (verdict === 'broken') onTampered?.(summary);
    if (!passive) {
      const severity = ({ intact: 'info', unverifiable: 'warning', broken: 'critical' } as const)[verdict];
      this.#journal.record({
        kind: 'history.verified',
        severity,
        summary,
        actor,
        detail: { verdict, verifiedThrough },
      });
    }
    return verification;
  }

  /** With no key given, this data folder's own is trusted, if it has one. */
  async verifyBundle(path: string, publicKey: string | undefined, control: Control = {}): Promise<BundleVerification> {
    const result = await this.#run('verifyBundle', { path, publicKey: publicKey ?? null }, control);
    if (publicKey !== undefined || result.verdict !== 'unverifiable') return result;
    const own = await this.#ownPublicKey();
    return own === result.contents?.publicKey ? this.#run('verifyBundle', { path, publicKey: own }, control) : result;
  }

  async importLogs(files: LogFile[], control: Control = {}): Promise<ImportReport> {
    const { key: fleetKey } = await this.#fleetKey();
    // Opening the writer first records any damage, before new rows can cover it.
    await this.#journal.operate((writer) => writer.open());
    return this.#run('importLogs', { files, fleetKey, actor: this.#options.actor }, control).finally(() =>
      this.#journal.seal(),
    );
  }

  async export(
    { format, filter, archive }: HistoryArguments<'exportHistory'>,
    path: string,
    control: Control = {},
  ): Promise<ExportReport> {
    await this.#journal.seal();
    const { actor } = this.#options;
    const testimonies = format === 'bundle' ? await this.#testimonies() : [];
    const request = { format, filter, path, actor, testimonies };
    const report = await (archive === undefined
      ? this.#run('exportHistory', request, control)
      : this.#run('exportArchive', { ...request, number: archive }, control));
    const summary = `Exported ${countOf(report.records, 'record')} as ${format}`;
    this.#journal.record({
      kind: 'history.exported',
      severity: 'info',
      summary,
      actor,
      detail: { format, filter, archive },
    });
    return report;
  }

  /** `folder` must exist: one that does not may be a drive that is not plugged in. */
  async archive(before: number, folder: string | null, control: Control = {}): Promise<ArchiveReport> {
    this.#options.authorise?.('archive the history');
    if (folder !== null && !(await stat(folder).catch(() => null))?.isDirectory()) {
      throw new Refusal(`There is no folder ${folder}.`);
    }
    await this.seal();
    const request = { before, folder, actor: this.#options.actor };
    return this.#run('archiveHistory', request, control).finally(() => this.#journal.seal());
  }

  archives(): Promise<ArchiveView[]> {
    return this.#run('listArchives', undefined);
  }

  /** Makes `dir` a data folder whose history holds that archive's records. */
  unpackArchive(number: number, dir: string, control: Control = {}): Promise<void> {
    return this.#run('unpackArchive', { number, dir }, control);
  }

  /** Writes what is waiting and signs the head, even in a command that has only read so far. */
  seal(): Promise<void> {
    return this.#journal.operate((writer) => writer.open());
  }

  noteRestore(restore: Restore, summary: string, detail: object): Promise<void> {
    return this.#journal.operate((writer) => writer.noteRestore(this.#options.actor, restore, summary, detail));
  }

  async keys(): Promise<HistoryKeys> {
    return { publicKey: publicKeyOf(await this.#secrets.signingKey()), fleetKey: (await this.#fleetKey()).source };
  }

  async setFleetKey(key: string): Promise<void> {
    this.#options.authorise?.("set the fleet's audit key");
    const { actor, keys } = this.#options;
    await this.#journal.recordDurably({
      kind: 'key.changed',
      severity: 'info',
      summary: "The fleet's audit key is being set",
      actor,
    });
    await keys.set(FLEET_KEY, key);
  }

  async #fleetKey(): Promise<{ key: string | null; source: HistoryKeys['fleetKey'] }> {
    const fromEnvironment = (this.#options.env ?? process.env).STRANDS_MESH_AUDIT_PSK;
    if (fromEnvironment) return { key: fromEnvironment, source: 'environment' };
    const key = await this.#options.keys.get(FLEET_KEY);
    return { key, source: key === null ? 'missing' : 'stored' };
  }

  async #ownPublicKey(): Promise<string | null> {
    const key = await this.#secrets.findSigningKey().catch((error: unknown) => {
      // The verification meets the same refusal, and reports it as "cannot verify".
      if (error instanceof Refusal) return null;
      throw error;
    });
    return key && publicKeyOf(key);
  }

  async #testimonies(): Promise<Testimony[]> {
    const publicKey = await this.#ownPublicKey();
    const { askWitnesses } = this.#options;
    if (publicKey === null || !askWitnesses) return [];
    const keys = [publicKey, ...(await this.#secrets.earlierKeys())];
    return (await Promise.all(keys.map((key) => askWitnesses(key)))).flat();
  }
}
