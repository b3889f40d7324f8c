/** The commands that shut out a lost machine, once its backup has been restored. */
import type { Command } from 'commander';
import { declareLoss, replaceLostKey, revokeLostKeys } from '../../main/backup/loss.ts';
import { lossReport } from '../../main/backup/outstanding.ts';
import type { Station } from '../../main/station.ts';
import { backupActions, UNSEEN_AFTER_LOSS } from '../../shared/backup.ts';
import { outstandingAmong } from '../../shared/key-revocation.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { table, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';

function signedIn(options: CommonOptions, work: (station: Station) => Promise<Outcome>): Promise<Outcome> {
  return withFleet(options, async (station) => {
    await signIn(station.workstation);
    return work(station);
  });
}

export function declare(options: CommonOptions, command: Command): Promise<Outcome> {
  const { reason } = parse(backupActions.declareLoss, command.opts());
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
