/** Versions of an agent's state: saving, listing, comparing and reverting. Whatever writes does so under one lock. */
import { closeSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { countOf } from '../../shared/plain-text.ts';
import { agentRequests, RecoveryError, type PathNotes } from '../../shared/recovery.ts';
import type { RequestArguments, RequestResult } from '../../shared/recovery.ts';
import { messageOf } from '../../shared/refusal.ts';
import { lockFile } from '../file-lock.ts';
import { Queue } from '../queue.ts';
import { makePrivateFolder, StateFile } from '../state-files.ts';
import { ATTRIBUTES, CALL_LIMIT_MS, FIRST_COMMIT_LIMIT_MS, Git, together } from './git.ts';
import { isSameState, listed, NOTHING, Repository, type Commit, type State } from './repository.ts';
import { applyPlan, isIgnoreFile, planRestore, planSchema, renewPlan, undoPlan, type Tools } from './restore.ts';
import { stage, trackedFiles, type Staged } from './stage.ts';
import { firstNotes } from './survey.ts';
import { Surveyor } from './surveyor.ts';

const STALE_LOCKS = ['index.lock', 'HEAD.lock', 'config.lock', 'packed-refs.lock', 'refs/heads/main.lock'];

type Reverted = RequestResult<'revert'>;

/** Written before a revert touches the home and removed after its commit, so that one cut short is finished. */
const journalSchema = z.object({
  plan: planSchema,
  subject: z.string(),
  requestId: z.string(),
  result: agentRequests.revert.result.omit({ head: true }),
});
type Journal = z.infer<typeof journalSchema>;

/** What was ignored when a revert changed the ignore rules. It stays out of the versions for as long as it exists. */
const shieldSchema = z.array(z.string());

export interface VersionsOptions {
  home: string;
  stateDir: string;
  scope: string[];
  knownSecrets: string[];
  /** Where to look for git. */
  searchPath: string | undefined;
}

export interface RevertOrder extends RequestArguments<'revert'> {
  requestId: string;
  operator: string;
  /** Called under the lock. Throws if something may still be writing to the home. */
  requireQuiet(): void | Promise<void>;
}

export class Versions {
  lastVersionAt: number | null = null;
  notCovered: PathNotes = { first: [], count: 0 };
  readonly gitDir: string;
  readonly #options: VersionsOptions;
  readonly #tools: Tools;
  readonly #journal: StateFile<Journal>;
  readonly #shield: StateFile<string[]>;
  readonly #queue = new Queue();
  #prepared = false;
  #resumedRequest: string | null = null;

  constructor(options: VersionsOptions) {
    const { home, scope, stateDir } = options;
    this.#options = options;
    this.gitDir = join(stateDir, 'versions.git');
    const git = new Git(this.gitDir, home, options.searchPath);
    this.#tools = { home, scope, git, repository: new Repository(git, options.knownSecrets), surveyor: new Surveyor() };
    this.#journal = new StateFile(join(stateDir, 'revert.json'), journalSchema, 256 * 1024 * 1024);
    this.#shield = new StateFile(join(stateDir, 'ignored.json'), shieldSchema, 256 * 1024 * 1024);
  }

  /** Makes a version if anything has changed. Returns the newest version's id. */
  save(): Promise<string> {
    return this.#locked(async () => (await this.#save()).version.id);
  }

  pack(): Promise<unknown> {
    return this.#locked(() => this.#tools.git.text(['gc', '--auto', '--quiet'], { limitMs: FIRST_COMMIT_LIMIT_MS }));
  }

  /** Runs `job` while no revert is under way or left half done. It needs git only if one is. */
  async whileWhole<Value>(job: () => Promise<Value>): Promise<Value> {
    return existsSync(this.#journal.path) ? this.#locked(job) : job();
  }

  async list({ before, limit }: RequestArguments<'listVersions'>): Promise<RequestResult<'listVersions'>> {
    const { repository } = await this.#readable();
    const from = before && (await repository.resolve(before)).commit.version.id;
    const versions = await repository.list(from ?? 'HEAD', from ? 1 : 0, limit + 1);
    return { versions: versions.slice(0, limit), more: versions.length > limit };
  }

  async diff(revision: string): Promise<RequestResult<'diffVersion'>> {
    return (await this.#readable()).repository.diff(revision);
  }

  /** What a revert would change on disk now, unsaved work included. */
  preview(revision: string): Promise<RequestResult<'previewRevert'>> {
    const { repository } = this.#tools;
    return this.#locked(async () => {
      const [target, head, current] = await this.#lookBeforeRevert(revision);
      const { changes, notes } = await planRestore(this.#tools, current, target);
      const diff = { ...listed(changes), ...(await repository.patch(current, target)) };
      const unsavedWork = !isSameState(current, head ?? NOTHING);
      return { version: target.version, diff, unsavedWork, notRestored: firstNotes(notes) };
    });
  }

  revert(order: RevertOrder): Promise<Reverted> {
    return this.#locked(async () => {
      await order.requireQuiet();
      const [target, head, current] = await this.#lookBeforeRevert(order.revision);
      const [saved, { plan, changes, notes }] = await together(
        this.#record(head, current, 'Saved before a revert'),
        planRestore(this.#tools, current, target),
      );
      const previous = saved.version.id;
      const outcome = { previous, fileCount: changes.length, notRestored: firstNotes(notes) };
      if (saved.tree === target.tree && changes.length === 0) return { status: 'noop', head: previous, ...outcome };
      await order.requireQuiet();
      const subject = `Reverted to ${target.version.id.slice(0, 7)} by ${order.operator}: ${order.reason}`;
      const journal: Journal = {
        plan,
        subject,
        requestId: order.requestId,
        result: { status: 'reverted', ...outcome },
      };
      this.#journal.write(journal);
      return this.#carryOut(journal, saved, current);
    });
  }

  /** The result of the revert with this request id, null if it was not begun, or undefined if it could not be finished. */
  findRevert(requestId: string): Promise<Reverted | null | undefined> {
    return this.#locked(async () => {
      const commit = await this.#tools.repository.findRequest(requestId);
      if (!commit) return this.#resumedRequest === requestId ? undefined : null;
      const result = journalSchema.shape.result.parse(JSON.parse(commit.request.slice(requestId.length)));
      return { ...result, head: commit.version.id };
    });
  }

  async close(): Promise<void> {
    await this.#queue.drained();
    await this.#tools.surveyor.close();
  }

  /** Reading takes no lock, but there must be a first version to read. */
  async #readable(): Promise<Tools> {
    if (this.lastVersionAt === null) await this.#locked(() => Promise.resolve());
    return this.#tools;
  }

  #locked<Value>(job: () => Promise<Value>): Promise<Value> {
    const { git } = this.#tools;
    return this.#queue.run(async () => {
      const lock = await lockFile(join(this.#options.stateDir, 'versions.lock'), CALL_LIMIT_MS);
      if (lock === null) throw new RecoveryError('git-failed', 'Another process has held the state lock for a minute.');
      git.lock = lock;
      try {
        if (!this.#prepared) await this.#prepare();
        return await job();
      } catch (error) {
        // The git that failed may have left a lock file, or the repository may have gone.
        if (error instanceof RecoveryError && error.code === 'git-failed') this.#prepared = false;
        throw error;
      } finally {
        git.lock = null;
        closeSync(lock);
      }
    });
  }

  async #prepare(): Promise<void> {
    const { git, repository } = this.#tools;
    makePrivateFolder(this.gitDir);
    // Every git that writes holds the state lock, so these can only be left from one that was killed.
    for (const name of STALE_LOCKS) rmSync(join(this.gitDir, name), { force: true });
    await git.text(['init', '--quiet', '--template=', '--initial-branch=main', '--object-format=sha1']);
    mkdirSync(join(this.gitDir, 'info'), { recursive: true });
    writeFileSync(join(this.gitDir, 'info', 'attributes'), ATTRIBUTES);
    const head = (await repository.head()) ?? (await this.#save());
    this.lastVersionAt = head.version.at;
    const journal = this.#journal.read();
    if (typeof journal === 'object' && !head.request.startsWith(journal.requestId)) {
      this.#resumedRequest = journal.requestId;
      // Anything written since the crash is kept too.
      const current = await this.#stage(Promise.resolve(head));
      const saved = await this.#record(head, current, 'Saved after an interrupted revert');
      await this.#carryOut({ ...journal, plan: await renewPlan(this.#tools, journal.plan, current) }, saved, current);
    }
    this.#journal.remove();
    this.#prepared = true;
  }

  async #carryOut(
    { plan, subject, requestId, result }: Journal,
    parent: Commit,
    { ignored }: Staged,
  ): Promise<Reverted> {
    try {
      if ([...plan.remove, ...plan.write].some(isIgnoreFile)) this.#shield.write(ignored);
      const request = `${requestId} ${JSON.stringify(result)}`;
      const [, commit] = await together(
        applyPlan(this.#tools, plan),
        this.#tools.repository.draft(plan.target, parent.version.id, subject, request),
      );
      await this.#publish(commit);
      return { ...result, head: commit.version.id };
    } catch (error) {
      const before = await this.#stage(Promise.resolve(parent))
        .then((current) => undoPlan(this.#tools, plan, current, parent))
        .then(
          () => 'The files were put back as they were.',
          (again: unknown) =>
            `Nor could it be rolled back: ${messageOf(again)}. Version ${result.previous.slice(0, 7)} holds the state from before it.`,
        );
      throw new RecoveryError('git-failed', `The revert failed part-way: ${messageOf(error)}. ${before}`);
    } finally {
      // One that has been reported as failed must not spring back to life later.
      this.#journal.remove();
    }
  }

  async #lookBeforeRevert(revision: string): Promise<[Commit, Commit | null, Staged]> {
    // Starting a git holds this thread for some milliseconds, so the other gits start once the walk is under way.
    const tracked = await trackedFiles(this.#tools);
    const head = Promise.resolve().then(() => this.#tools.repository.head());
    const staged = this.#stage(head, tracked);
    return together(this.#ancestor(revision), head, staged);
  }

  async #ancestor(revision: string): Promise<Commit> {
    const { repository } = this.#tools;
    const { commit } = await repository.resolve(revision);
    if (await repository.isAncestor(commit.version.id)) return commit;
    throw new RecoveryError(
      'not-an-ancestor',
      `${revision} is not in the line of versions that led to the present one.`,
    );
  }

  async #stage(head: Promise<State | null>, known?: string): Promise<Staged> {
    const kept = this.#shield.read();
    if (kept === 'unusable') throw new RecoveryError('versioning-off', `${this.#shield.path} is damaged. Delete it.`);
    const shielded = kept === 'missing' ? [] : kept;
    const tracked = known ?? (await trackedFiles(this.#tools));
    const staged = await stage(this.#tools, { knownSecrets: this.#options.knownSecrets, shielded, tracked, head });
    if (staged.shielded.length < shielded.length) this.#shield.write(staged.shielded);
    this.notCovered = staged.notCovered;
    return staged;
  }

  async #save(): Promise<Commit> {
    const head = this.#tools.repository.head();
    return this.#record(...(await together(head, this.#stage(head))));
  }

  async #record(head: Commit | null, state: State, occasion?: string): Promise<Commit> {
    const { repository } = this.#tools;
    if (head && isSameState(state, head)) return head;
    const changes = await repository.changes(head ?? NOTHING, state);
    if (head?.tree === state.tree && changes.length === 0) return head;
    const what = changes.length === 1 ? (changes[0]?.path ?? '') : `${countOf(changes.length, 'file')} changed`;
    const subject = `${new Date().toISOString().slice(0, 19)}Z ${occasion ? `${occasion}: ` : ''}${what}`;
    return this.#publish(await repository.draft(state, head?.version.id ?? null, subject));
  }

  async #publish(commit: Commit): Promise<Commit> {
    await this.#tools.repository.publish(commit);
    this.lastVersionAt = commit.version.at;
    return commit;
  }
}
