import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { publicKeyOf, signCheckpoint, type Checkpoint } from '../../../mesh/witness/checkpoint.ts';
import { writePrivateFile } from '../../keys/files.ts';
import { toEntry, type Entry } from '../entry.ts';
import { historyPaths, type HistoryPaths } from '../paths.ts';
import type { Secrets } from '../secrets.ts';
import { Chain, CHAIN_START, headOf, type Link, type SpareKey } from '../store/chain.ts';
import { contradiction, readOwnCheckpoints } from '../store/checkpoints.ts';
import { openForWriting } from '../store/database.ts';
import { openConsoles, type Restore } from '../store/seals.ts';
import { Pulse } from './pulse.ts';
import { drainSpool } from './spool.ts';

export interface WriterHost extends Secrets {
  tampered(message: string): Promise<void>;
}

/** An entry that is dropped if it cannot be written by `deadline`. */
export type Timed = Entry & { deadline?: number };

/** Owns this process's writes. Its methods must be called one at a time. */
export class Writer {
  readonly #paths: HistoryPaths;
  readonly #host: WriterHost;
  readonly #pulse: Pulse;
  #chain: Chain | undefined;
  /** The last link that this process wrote, which the database must go on holding. */
  #written: Link | undefined;
  #checkpoint: Checkpoint | null = null;
  /** The links and faults behind the latest notice of a break, so that one break gives one notice. */
  #noted = new Set<string | null>();
  #recalled = false;
  readonly #spare: SpareKey = {};

  constructor(dir: string, host: WriterHost) {
    this.#paths = historyPaths(dir);
    this.#host = host;
    this.#pulse = new Pulse(this.#paths.running);
  }

  open(): Promise<void> {
    return this.#using(() => Promise.resolve());
  }

  /** Returns the newest record's number, and the moment against which deadlines were judged. */
  append(entries: Timed[]): Promise<{ lastSeq: number; judgedAt: number }> {
    return this.#using(async (chain) => {
      let judgedAt = 0;
      const lastSeq = await this.#add(chain, () => {
        judgedAt = Date.now();
        return entries.filter(({ deadline = Infinity }) => judgedAt <= deadline);
      });
      return { lastSeq, judgedAt };
    });
  }

  /** The periodic work: takes in what other processes left behind, then signs the head if it has moved. */
  tend(consoleId: string | null): Promise<{ lastSeq: number; checkpoint: Checkpoint | null }> {
    return this.#using(async (chain) => {
      const append = (entries: Entry[]): Promise<number> => this.#add(chain, () => entries);
      await this.#pulse.beat(consoleId, Date.now());
      await this.#pulse.bury(append);
      await drainSpool(this.#paths.spool, append);
      if (headOf(chain.connection)?.mac !== this.#checkpoint?.mac) await this.#signHead(chain);
      return { lastSeq: headOf(chain.connection)?.seq ?? 0, checkpoint: this.#checkpoint };
    });
  }

  rotateKey(actor: string): Promise<string> {
    return this.#using(async (chain) => {
      const key = await this.#host.newChainKey();
      const summary = `History key ${key.id} signs from here`;
      const entry = toEntry({ kind: 'key.rotated', severity: 'info', summary, actor, detail: { keyId: key.id } });
      this.#written = (await chain.append(() => [entry], key)).head;
      return key.id;
    });
  }

  /** Moves the history to a folder of its own, untouched, and starts a new one that says so. */
  async setAside(actor: string, reason: string): Promise<string | null> {
    const { checkpoints } = await readOwnCheckpoints(this.#paths, this.#host);
    this.close();
    const stamp = new Date().toISOString().replaceAll(':', '-');
    const folder = existsSync(this.#paths.folder) ? `${this.#paths.folder}-set-aside-${stamp}` : null;
    if (folder !== null) await rename(this.#paths.folder, folder);
    await this.#host.newIdentity();
    this.#written = undefined;
    const summary = `The earlier history was set aside: ${reason}`;
    const detail = { folder, reason, checkpoints };
    await this.append([toEntry({ kind: 'history.restarted', severity: 'critical', summary, actor, detail })]);
    return folder;
  }

  /**
   * Continues a history that has come out of a backup. The machine that made it went on writing under the old keys,
   * and may be in other hands, so both keys are replaced.
   */
  async noteRestore(actor: string, restore: Restore, summary: string, detail: object): Promise<void> {
    await this.rotateKey(actor);
    await this.#using((chain) =>
      this.#add(chain, () => [
        toEntry({ kind: 'history.restored', severity: 'critical', summary, actor, detail: { ...detail, ...restore } }),
        ...[...openConsoles(chain.connection, restore.through).keys()].map((consoleId) =>
          toEntry({
            kind: 'console.died',
            severity: 'warning',
            summary: 'The backup ends here; what this console recorded afterwards is not in it',
            at: restore.backupAt,
            detail: { consoleId },
          }),
        ),
      ]),
    );
    const earlier = await this.#host.earlierKeys();
    await this.#host.newIdentity(restore.publicKey === null ? earlier : [...earlier, restore.publicKey]);
    await rm(this.#paths.checkpoint, { force: true });
    this.#checkpoint = null;
  }

  close(): void {
    this.#chain?.connection.database.close();
    this.#chain = undefined;
  }

  async #using<Result>(work: (chain: Chain) => Promise<Result>): Promise<Result> {
    try {
      if (this.#chain?.connection.current === false) this.close();
      if (!this.#chain) {
        this.#chain = new Chain(openForWriting(this.#paths.database), this.#host, this.#spare);
        this.#noted.clear();
        this.#recallBreak(this.#chain);
        await this.#recordContradictions(this.#chain);
      }
      return await work(this.#chain);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  async #add(chain: Chain, entries: () => Entry[]): Promise<number> {
    const { head, added } = await chain.append(() => {
      // Each write moves `#written` on, so a tail cut since the last one has to be noticed first.
      const cut = this.#written && contradiction(chain.connection, this.#written);
      return cut ? [this.#breakNotice(chain, cut), ...entries()] : entries();
    });
    if (added > 0) this.#written = head;
    return head.seq;
  }

  /** A break may have been noted by a command, or by a console with no fleet, and neither has an alarm to raise. */
  #recallBreak({ connection }: Chain): void {
    if (this.#recalled) return;
    const noted = connection.first<{ summary: string }>("SELECT summary FROM records WHERE kind = 'history.broken'");
    this.#recalled = true;
    if (noted) void this.#host.tampered(noted.summary);
  }

  /** A new checkpoint replaces the old one, so whatever the old one reveals goes into the chain first. */
  async #recordContradictions(chain: Chain): Promise<void> {
    const { checkpoints, fault } = await readOwnCheckpoints(this.#paths, this.#host);
    // After another process has set the history aside, what this one wrote is rightly gone.
    if (this.#checkpoint && !checkpoints.some(({ publicKey }) => publicKey === this.#checkpoint?.publicKey)) {
      this.#written = undefined;
    }
    const links = [...checkpoints, ...(this.#written ? [this.#written] : [])];
    const found =
      links
        .filter(({ mac }) => !this.#noted.has(mac))
        .map((link) => contradiction(chain.connection, link))
        .findLast(Boolean) ?? (fault === null || this.#noted.has(fault) ? null : { seq: null, message: fault });
    if (!found) return;
    this.#written = (await chain.append(() => [this.#breakNotice(chain, found)])).head;
    this.#noted = new Set([...links.map(({ mac }) => mac), fault]);
  }

  #breakNotice(chain: Chain, { seq, message }: { seq: number | null; message: string }): Entry {
    void this.#host.tampered(message);
    const origin = `break:${hash('sha256', `${headOf(chain.connection)?.mac ?? ''}${message}`)}`;
    return toEntry({ kind: 'history.broken', severity: 'critical', summary: message, detail: { seq } }, origin);
  }

  async #signHead(chain: Chain): Promise<void> {
    await this.#recordContradictions(chain);
    if (!headOf(chain.connection)) return;
    const key = await this.#host.signingKey();
    const { checkpoints } = await readOwnCheckpoints(this.#paths, this.#host);
    const lost = checkpoints.find(({ publicKey }) => publicKey !== publicKeyOf(key))?.publicKey;
    if (lost !== undefined) {
      const summary = `The signing key ${lost} is lost, so the checkpoints that witnesses hold under it no longer count.`;
      await this.#add(chain, () => [
        toEntry({ kind: 'history.key-lost', severity: 'critical', summary }, `lost:${lost}`),
      ]);
    }
    const checkpoint = signCheckpoint(headOf(chain.connection) ?? CHAIN_START, key, Date.now());
    await writePrivateFile(this.#paths.checkpoint, JSON.stringify(checkpoint));
    await this.#host.setAnchor(JSON.stringify(checkpoint));
    this.#checkpoint = checkpoint;
    this.#noted.clear();
  }
}
