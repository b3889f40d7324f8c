import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Backups, isDue } from '../../main/backup/backups.ts';
import { restoreBackup } from '../../main/backup/restore.ts';
import { activeHome } from '../../main/data-dir.ts';
import type { Workstation } from '../../main/workstation.ts';
import { backupActions, problemsOfOthers, type BackupReport, type BackupStanding } from '../../shared/backup.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { sizeText } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { cancellable } from '../audit/run.ts';
import type { CommonOptions } from '../context.ts';
import { withWorkstation } from '../fleet/join.ts';
import { UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirmPassphrase, readSecret } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';

function requireReal({ demo }: CommonOptions): void {
  if (demo) throw new UsageError('The demo is not backed up.');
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
    const input = parse(backupActions.setUpBackups, { folder, passphrase, everyHours: +every, keep: +keep });
    await confirmPassphrase(passphrase);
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
