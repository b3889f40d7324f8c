/** The command that an agent was given, as a run and as a peer of the fleet. */
import { basename } from 'node:path';
import { Refusal } from '../shared/refusal.ts';
import { meshSecretsIn } from '../shared/secrets.ts';
import { Variables } from '../shared/variables.ts';
import type { AgentParts } from './handlers.ts';
import { findUser, runEnvironment } from './runs/launcher.ts';
import { recordFileIn } from './runs/record.ts';
import { Run } from './runs/run.ts';
import { DEFAULT_GRACE_MS, type AgentOptions } from './setup.ts';
import { StoppablePeer, type StoppablePeerOptions } from './stoppable-peer.ts';

type Wiring = Pick<StoppablePeerOptions, 'logbook' | 'admits' | 'put' | 'onChange' | 'onFault'>;

/** Null for an agent that has no command, and stands beside a peer. */
export function own(options: AgentOptions, sessionsDir: string, wiring: Wiring): AgentParts['owned'] {
  const { id, home, stateDir, command, env, settings, runAs, tmuxSocket, task } = options;
  if (command[0] === undefined) {
    if (recordFileIn(stateDir).read() === 'missing') return null;
    throw new Refusal(
      'This agent left a run that may still be alive. Start it with its command, so that it can stop it.',
    );
  }
  const run = new Run({
    runId: id,
    stateDir,
    command,
    cwd: home,
    env: { ...runEnvironment(env, meshSecretsIn(env)), ALLSTOP_SESSIONS_DIR: sessionsDir },
    user: runAs === undefined ? null : findUser(runAs),
    tmuxSocket,
    graceMs: options.graceMs ?? DEFAULT_GRACE_MS,
  });
  const peer = new StoppablePeer({
    id,
    stateDir,
    task: task ?? basename(command[0]),
    settings,
    overrideCode: new Variables(env).text('STRANDS_MESH_OVERRIDE_CODE'),
    run,
    ...wiring,
  });
  return { run, peer, command };
}
