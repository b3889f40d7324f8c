import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { z } from 'zod';
import type { Control } from '../../main/audit/job-thread.ts';
import { asRefusal } from '../../main/audit/thread.ts';
import { Backups, isDue } from '../../main/backup/backups.ts';
import { declareLoss, replaceLostKey, revokeLostKeys } from '../../main/backup/loss.ts';
import { lossReport } from '../../main/backup/outstanding.ts';
import { restoreBackup } from '../../main/backup/restore.ts';
import { activeHome } from '../../main/data-dir.ts';
import { describeIssues } from '../../main/json-file.ts';
import type { Station } from '../../main/station.ts';
import type { Workstation } from '../../main/workstation.ts';
import {
  backupActions,
  problemsOfOthers,
  UNSEEN_AFTER_LOSS,
  type BackupReport,
  type BackupStanding,
} from '../../shared/backup.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { sizeText } from '../../shared/history-jobs.ts';
import { outstandingAmong } from '../../shared/key-revocation.ts';
import { countOf } from '../../shared/plain-text.ts';
import { showProgress } from '../audit/run.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet, withWorkstation } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { confirm, readSecret, requireConsentPossible } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';

function parsed<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const { data, error } = schema.safeParse(input);
  if (error) throw new UsageError(describeIssues(error));
  return data;
}

function requireReal({ demo }: CommonOptions): void {
  if (demo) throw new UsageError('The demo is not backed up.');
}

async function cancellable<Result>(work: (control: Control) => Promise<Result>): Promise<Result> {
  const abort = new AbortController();
  const cancel = (): void => abort.abort();
  process.once('SIGINT', cancel);
  try {
    return await work({ signal: abort.signal, onProgress: showProgress });
  } catch (error) {
    throw asRefusal(error);
  } finally {
    process.off('SIGINT', cancel);
    showProgress();
  }
}

function backupsOf({ dataDir, home, demo }: CommonOptions, workstation: Workstation): Backups {
  return new Backups(workstation, { dataDir, env: process.env, fleet: demo ? null : home.id });
}

function describeBackup({ path, records, bytes, pruned, notes, problem }: BackupReport): string[] {
  return [
    `Backed up ${countOf(records, 'record')}, the settings and the keys to ${path} (${sizeText(bytes)}).`,
    problem ?? 'It was read back, and its history verifies.',
    ...(pruned.length > 0 ? [`Removed ${countOf(pruned.length, 'older backup')}.`] : []),
    ...notes,
  ];
}

function describeStanding(standing: BackupStanding): string[] {
  const { settings, last, nextAt, problem } = standing;
  return [
    settings
      ? `Backups go to ${settings.folder} every ${countOf(settings.everyHours, 'hour')}, keeping ${settings.keep}.`
      : 'Backups are off.',
    last && `Last: ${isoTime(last.at)}, ${countOf(last.records, 'record')}, ${last.path}`,
    nextAt &&
      (isDue(standing)
        ? 'One is due. An open console, or "allstop backup now", makes it.'
        : `Next: ${isoTime(nextAt)}`),
    problem,
  ].filter((line) => typeof line === 'string');
}

export function status(options: CommonOptions): Promise<Outcome> {
  return withWorkstation(options, (workstation) => {
    const value = backupsOf(options, workstation).status();
    const others = value.others.flatMap((other) => ['', `With --fleet ${other.fleet}:`, ...describeStanding(other)]);
    const failed = [value, ...value.others].some((standing) => standing.problem !== null || isDue(standing));
    return Promise.resolve({ value, lines: [...describeStanding(value), ...others], failed });
  });
}

export function setUp(options: CommonOptions, command: Command): Promise<Outcome> {
  requireReal(options);
  const { every, keep } = command.opts<{ every: string; keep: string }>();
  return withWorkstation(options, async (workstation) => {
    await signIn(workstation);
    const passphrase = await readSecret('Recovery passphrase');
    const folder = resolve(command.args[0] ?? '');
    const input = parsed(backupActions.setUpBackups, { folder, passphrase, everyHours: +every, keep: +keep });
    if (process.stdin.isTTY && (await readSecret('The same again')) !== passphrase)
      throw new UsageError('The two passphrases differ. Nothing was changed.');
    const backups = backupsOf(options, workstation);
    const report = await cancellable((control) => backups.setUp(input, control));
    const lines = [...describeBackup(report), ...problemsOfOthers(backups.status())];
    return { value: report, lines, failed: report.problem !== null };
  });
}

/** A scheduler runs this whichever fleet is active, so it sees to the others too. */
export function now(options: CommonOptions): Promise<Outcome> {
  requireReal(options);
  return withWorkstation(options, async (workstation) => {
    const backups = backupsOf(options, workstation);
    const others = await cancellable((control) => backups.backUpOthers(control));
    const report = await cancellable((control) => backups.backUp(control));
    const problems = problemsOfOthers(backups.status());
    const lines = [...[report, ...others].flatMap(describeBackup), ...problems];
    return { value: { ...report, others }, lines, failed: report.problem !== null || problems.length > 0 };
  });
}

export function off(options: CommonOptions): Promise<Outcome> {
  return withWorkstation(options, async (workstation) => {
    await signIn(workstation);
    await backupsOf(options, workstation).turnOff();
    return { value: { off: true }, lines: ['Backups are off. Those already made are kept.'] };
  });
}

export async function restore(options: CommonOptions, { args: [folder = ''] }: Command): Promise<Outcome> {
  requireReal(options);
  const { dataDir } = options;
  const request = { backup: resolve(folder), passphrase: await readSecret('Recovery passphrase'), dataDir };
  const report = await cancellable((control) => restoreBackup({ ...request, env: process.env }, control));
  const isActive = activeHome(dataDir, process.env).id === report.fleet;
  const lines = [
    `Restored the backup that ${report.host} made at ${isoTime(report.at)} into ${report.dir}.`,
    ...(isActive ? [] : [`It is not the active fleet here. Add --fleet ${report.fleet} to work on it.`]),
    report.headline,
    `Its history's public key was ${report.publicKey ?? 'not made yet'}. A new key signs from here.`,
    ...report.notes,
    'With the fleet in reach, "allstop audit verify" says what witnesses know of later records.',
  ];
  return { value: report, lines, failed: report.verdict !== 'intact' };
}

function signedIn(options: CommonOptions, work: (station: Station) => Promise<Outcome>): Promise<Outcome> {
  return withFleet(options, async (station) => {
    await signIn(station.workstation);
    return work(station);
  });
}

export function declare(options: CommonOptions, command: Command): Promise<Outcome> {
  const { reason } = parsed(backupActions.declareLoss, command.opts());
  return signedIn(options, async (station) => {
    const keys = await declareLoss(station, reason);
    return { value: { keys }, lines: ['These keys are now taken as lost:', ...keys] };
  });
}

export function revoke(options: CommonOptions): Promise<Outcome> {
  requireConsentPossible(options.yes);
  return signedIn(options, async (station) => {
    if (!options.yes) await confirm('A new key can be enrolled only on the peer itself.', 'revoke');
    const agents = await revokeLostKeys(station);
    const rows = agents.map(({ peer, status: state, detail }) => [peer, state, detail]);
    const lines = rows.length > 0 ? table(['AGENT', 'STATE', 'DETAIL'], rows) : ['No agent has ever been heard.'];
    return { value: agents, lines, failed: outstandingAmong(agents).length > 0 };
  });
}

export function replaceKey(options: CommonOptions): Promise<Outcome> {
  requireConsentPossible(options.yes);
  return signedIn(options, async (station) => {
    if (!options.yes) await confirm('Peers that know only the old key will refuse a resume from here.', 'replace');
    const publicKey = await replaceLostKey(station);
    return { value: { publicKey }, lines: [`This console's key is now ${publicKey}`] };
  });
}

export function outstanding(options: CommonOptions): Promise<Outcome> {
  return signedIn(options, async (station) => {
    const report = await lossReport(station);
    const open = report.items.filter(({ state }) => state !== 'done');
    const rows = open.map(({ what, subject, state, detail }) => [what, subject, state, detail]);
    const lines = [
      ...table(['WHAT', 'WHO', 'STATE', 'DETAIL'], rows),
      `${report.items.length - open.length} of ${countOf(report.items.length, 'check')} done.`,
      UNSEEN_AFTER_LOSS,
    ];
    return { value: report, lines, failed: open.length > 0 };
  });
}
