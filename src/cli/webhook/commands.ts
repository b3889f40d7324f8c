import { NOT_IN_DEMO, readSettings, removeWebhook, setWebhook, testWebhook } from '../../main/webhook/store.ts';
import { checkedTarget } from '../../main/webhook/target.ts';
import type { Workstation } from '../../main/workstation.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { Refusal } from '../../shared/refusal.ts';
import { WEBHOOK_RESTORED, webhookActions, type WebhookSettings } from '../../shared/webhook.ts';
import type { CommonOptions } from '../context.ts';
import { withWorkstation } from '../fleet/join.ts';
import { UsageError, type Outcome } from '../output.ts';
import { readSecret } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';

const RECENT_RECORDS = 5;

function outsideDemo(options: CommonOptions, work: (workstation: Workstation) => Promise<Outcome>): Promise<Outcome> {
  if (options.demo) throw new UsageError(NOT_IN_DEMO);
  return withWorkstation(options, work);
}

function describe({ where, waitS, heartbeatS }: WebhookSettings): string {
  return `Alarms that stand unacknowledged for ${waitS} s go to ${where}, with a heartbeat every ${heartbeatS} s.`;
}

export function status(options: CommonOptions): Promise<Outcome> {
  return outsideDemo(options, async (workstation) => {
    const settings = readSettings(workstation);
    if (!settings) return { value: { settings, recent: [] }, lines: ['No webhook is set.'] };
    if (settings.restored)
      return { value: { settings, failing: true, recent: [] }, lines: [WEBHOOK_RESTORED], failed: true };
    const { searchHistory } = workstation.history.actions;
    const query = { from: settings.setAt, text: '' };
    const [recent, [health]] = await Promise.all([
      searchHistory({ ...query, kinds: ['webhook'], limit: RECENT_RECORDS }),
      searchHistory({ ...query, kinds: ['webhook.reached', 'webhook.failing'], limit: 1 }),
    ]);
    const failing = health?.kind === 'webhook.failing';
    const lines = [
      describe(settings),
      failing
        ? 'It was failing when a console last tried it.'
        : 'They go only while a console is open, or `allstop watch` runs.',
      ...recent.map(({ at, summary }) => `${isoTime(at)}  ${summary}`),
    ];
    return { value: { settings, failing, recent }, lines, failed: failing };
  });
}

export function set(options: CommonOptions, given: { wait?: string; heartbeat?: string }): Promise<Outcome> {
  const secondsIn = (text?: string): number | undefined => (text === undefined ? text : Number(text.trim() || NaN));
  return outsideDemo(options, async (workstation) => {
    await signIn(workstation);
    const timing = { waitS: secondsIn(given.wait), heartbeatS: secondsIn(given.heartbeat) };
    const { data: input, error } = webhookActions.setWebhook.safeParse({
      url: await readSecret('Address'),
      secret: await readSecret('Signing secret (Enter for none)'),
      ...timing,
    });
    if (!input) throw new UsageError(error.issues.map(({ message }) => message).join(' '));
    try {
      checkedTarget(input);
    } catch (mistake) {
      throw mistake instanceof Refusal ? new UsageError(mistake.message) : mistake;
    }
    const settings = await setWebhook(workstation, input);
    const unchecked = input.secret ? [] : ['No secret was given, so the receiver cannot check who sent a message.'];
    return { value: { settings }, lines: [describe(settings), ...unchecked, 'Try it with `allstop webhook test`.'] };
  });
}

export function test(options: CommonOptions): Promise<Outcome> {
  return outsideDemo(options, async (workstation) => {
    await testWebhook(workstation);
    return { value: { delivered: true }, lines: ['The receiver took the test message.'] };
  });
}

export function remove(options: CommonOptions): Promise<Outcome> {
  return outsideDemo(options, async (workstation) => {
    await signIn(workstation);
    await removeWebhook(workstation);
    return { value: { settings: null }, lines: ['No webhook is set now.'] };
  });
}
