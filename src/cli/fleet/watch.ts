/** The commands that run until they are told to end. */
import { once } from 'node:events';
import { launchDemo } from '../../demo/launcher.ts';
import { runningDemoPort } from '../../demo/running.ts';
import { openConsole } from '../../main/console.ts';
import type { Alarm } from '../../shared/alarms.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { Update } from '../../shared/view.ts';
import { EXIT, type CommonOptions } from '../context.ts';
import { printJson, printLines, UsageError } from '../output.ts';
import { quitSignal } from '../quit.ts';
import { withWorkstation } from './join.ts';
import { settingsFor } from './settings.ts';

const MAX_DEMO_PEERS = 2000;

export async function watch(options: CommonOptions): Promise<number> {
  const { dataDir, demo, json } = options;
  const { settings, problems } = demo ? { settings: true, problems: [] } : settingsFor(options);
  if (!settings) throw new UsageError(problems.join(' '));
  const quit = new AbortController();
  const ended = Promise.race([once(quitSignal(), 'abort'), once(quit.signal, 'abort')]);
  const service = openConsole({ dataDir, demo, env: process.env, launchDemo });
  const said = new Map<string, string>();
  const say = (topic: string, id: string, text: string, facts: unknown): void => {
    if (said.get(id) === text) return;
    said.set(id, text);
    const at = new Date().toISOString();
    if (json) printJson({ at, topic, text, facts });
    else printLines([`${at}  ${topic.padEnd(8)}  ${text}`]);
  };
  service.subscribe(({ summary, alarms }: Update) => {
    const { link, peers, stop, resume, settingsProblems, mode } = summary;
    for (const problem of settingsProblems) say('settings', problem, problem, null);
    if (mode === 'unconfigured') quit.abort();
    if (link.state !== 'connecting')
      say('link', 'link', `${summary.fleetName}: ${link.state}. ${link.detail}`.trim(), link);
    if (link.state === 'up')
      say('peers', 'peers', `${peers.live} live, ${peers.stale} stale, ${peers.lost} lost`, peers);
    if (!stop) said.delete('stop');
    else
      say(
        'stop',
        'stop',
        stop.outcome === 'in-progress' ? 'Stop in progress' : `${stop.headline}. ${stop.advice}`.trim(),
        stop,
      );
    if (resume) say('resume', 'resume', `${resume.headline} (${resume.by})`, resume);
    for (const alarm of alarms?.alarms ?? []) say('alarm', `alarm/${alarm.id}`, describeAlarm(alarm), alarm);
  });
  await ended;
  await service.close();
  return quit.signal.aborted ? EXIT.usage : EXIT.confirmed;
}

/** The count is rounded down to a power of ten, so that a flood prints a few lines. */
function describeAlarm({ priority, title, cause, count, active }: Alarm): string {
  const times = count < 10 ? count : 10 ** Math.floor(Math.log10(count));
  return `[${priority}] ${title}${active ? '' : ' (cleared)'}${times > 1 ? ` (${times}${count < 10 ? '' : '+'} times)` : ''}: ${cause}`;
}

export async function demo(options: CommonOptions, given: { peers: string }): Promise<number> {
  const peers = Number(given.peers);
  if (!Number.isInteger(peers) || peers < 1 || peers > MAX_DEMO_PEERS) {
    throw new UsageError(`--peers must be a whole number from 1 to ${MAX_DEMO_PEERS}.`);
  }
  const ended = once(quitSignal(), 'abort');
  return withWorkstation({ ...options, demo: true }, async (workstation) => {
    if (runningDemoPort(workstation.dir) !== null)
      throw new UsageError('A demo fleet is already running on this data folder.');
    const fleet = await launchDemo(workstation, { peers });
    const { connect: endpoints, namespace } = fleet.settings;
    if (options.json) printJson({ peers, endpoints, namespace });
    else {
      printLines([
        `A demo fleet of ${countOf(peers, 'simulated peer')} is running at ${endpoints.join()}, in the namespace ${namespace}.`,
        'From another terminal, try "allstop --demo", "allstop --demo peers" or "allstop --demo stop". Ctrl+C ends it.',
      ]);
    }
    const keepAlive = setInterval(() => undefined, 60_000);
    await ended;
    clearInterval(keepAlive);
    await fleet.close();
    return EXIT.confirmed;
  });
}
