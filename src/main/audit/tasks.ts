import { publicKeyOf, type Testimony } from '../../mesh/witness/checkpoint.ts';
import type {
  BundleVerification,
  ExportReport,
  HistoryKeys,
  ImportReport,
  Progress,
  Verification,
} from '../../shared/history-jobs.ts';
import type { HistoryArguments } from '../../shared/history.ts';
import { countOf } from '../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { JobHost, JobRunner, Work } from './history-job.worker.ts';
import type { LogFile } from './import/import-logs.ts';
import type { Journal, JournalOptions } from './journal.ts';
import { secretsIn, type Secrets } from './secrets.ts';
import { Thread } from './thread.ts';
import { conclude } from './verify/verdict.ts';

const FLEET_KEY = 'fleet-audit-key';

export interface HistoryOptions extends JournalOptions {
  keys: KeyStore;
  /** The operator's name. */
  actor: string;
  /** Where STRANDS_MESH_AUDIT_PSK is looked for; the process's own environment if left out. */
  env?: Record<string, string | undefined>;
  /** Asks witnesses for the checkpoints that they hold under this key. Called before each verification and bundle. */
  askWitnesses?: (publicKey: string) => Promise<Testimony[]>;
}

export interface Control {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Long work, each piece in a thread of its own. These take paths, so a screen reaches them only through jobs. */
export class Tasks {
  readonly #options: HistoryOptions;
  readonly #journal: Journal;
  readonly #secrets: Secrets;

  constructor(options: HistoryOptions, journal: Journal) {
    this.#options = options;
    this.#journal = journal;
    this.#secrets = secretsIn(options.keys);
  }

  async verify(control: Control = {}): Promise<Verification> {
    await this.#journal.seal();
    const testimonies = await this.#testimonies();
    let indexProgress: Progress | undefined;
    let chainChecked = false;
    const [findings, indexProblems] = await Promise.all([
      this.#run('checkChain', testimonies, control).then((found) => {
        chainChecked = true;
        if (indexProgress) control.onProgress?.(indexProgress);
        return found;
      }),
      this.#run('checkIndexes', undefined, {
        signal: control.signal,
        onProgress(progress) {
          indexProgress = progress;
          if (chainChecked) control.onProgress?.(progress);
        },
      }),
    ]);
    const verification = conclude(findings, findings.records === 0 ? [] : indexProblems);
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
    { format, filter }: HistoryArguments<'exportHistory'>,
    path: string,
    control: Control = {},
  ): Promise<ExportReport> {
    await this.#journal.seal();
    const { actor } = this.#options;
    const testimonies = format === 'bundle' ? await this.#testimonies() : [];
    const report = await this.#run('exportHistory', { format, filter, path, actor, testimonies }, control);
    const summary = `Exported ${countOf(report.records, 'record')} as ${format}`;
    this.#journal.record({ kind: 'history.exported', severity: 'info', summary, actor, detail: { format, filter } });
    return report;
  }

  async keys(): Promise<HistoryKeys> {
    return { publicKey: publicKeyOf(await this.#secrets.signingKey()), fleetKey: (await this.#fleetKey()).source };
  }

  async setFleetKey(key: string): Promise<void> {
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
    return publicKey === null ? [] : ((await this.#options.askWitnesses?.(publicKey)) ?? []);
  }

  async #run<Name extends keyof Work>(
    name: Name,
    input: Work[Name]['input'],
    { signal, onProgress }: Control,
  ): Promise<Work[Name]['result']> {
    const host: JobHost = { ...this.#secrets, progress: (progress) => Promise.resolve(onProgress?.(progress)) };
    const thread = new Thread<JobRunner>('history-job', this.#options.dir, host);
    const cancelled = new Int32Array(new SharedArrayBuffer(4));
    const cancel = (): void => void Atomics.store(cancelled, 0, 1);
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      return (await thread.call((runner) => runner.run(name, input, cancelled))) as Work[Name]['result'];
    } catch (error) {
      throw signal?.aborted && messageOf(error) === 'Cancelled' ? new Refusal('Cancelled.') : error;
    } finally {
      signal?.removeEventListener('abort', cancel);
      await thread.stop();
    }
  }
}
