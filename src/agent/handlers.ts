/** What each request does. Access, recording and applying once are all settled before a handler is called. */
import { RecoveryError } from '../shared/recovery.ts';
import type { Access } from './access.ts';
import { checkpointHandlers, type Checkpoints } from './checkpoints/service.ts';
import { keyHandlers } from './key-requests.ts';
import type { Queue } from './queue.ts';
import type { Handlers } from './requests.ts';
import type { Run } from './runs/run.ts';
import { redact } from '../shared/secrets.ts';
import type { StoppablePeer } from './stoppable-peer.ts';
import type { Versions } from './versions/versions.ts';

export interface AgentParts {
  home: string;
  stateDir: string;
  knownSecrets: string[];
  access: Access;
  versions: Versions;
  checkpoints: Checkpoints;
  /** Null beside a peer that runs itself. */
  owned: { run: Run; peer: StoppablePeer; command: string[] } | null;
  /** Whatever rewrites the home or starts the run takes its turn here, so that no two overlap. */
  changes: Queue;
  /** Throws `still-running` if the run, or the peer that the agent stands beside, may be writing. */
  requireQuiet: () => Promise<void>;
}

export function handlersFor(parts: AgentParts): Handlers {
  const { versions, owned, changes, knownSecrets, requireQuiet } = parts;
  const requireRun = (): NonNullable<typeof owned> => {
    if (!owned) throw new RecoveryError('invalid', 'This agent was given no command, so it has no run.');
    return owned;
  };
  return {
    ...checkpointHandlers(parts),
    ...keyHandlers(parts.access),
    listVersions: { run: (args) => versions.list(args) },
    diffVersion: { run: ({ revision }) => versions.diff(revision) },
    previewRevert: { run: ({ revision }) => versions.preview(revision) },
    revert: {
      run: (args, { id, operator }) =>
        changes.run(() => versions.revert({ ...args, requestId: id, operator, requireQuiet })),
      findOut: (id) => versions.findRevert(id),
    },
    runOutput: {
      run() {
        const { run, command } = requireRun();
        return { command: redact(command.join(' '), knownSecrets), output: redact(run.output(), knownSecrets) };
      },
    },
    startRun: {
      run: (_, { id, at }) =>
        changes.run(() => versions.whileWhole(async () => ({ pid: await requireRun().peer.start(id, at) }))),
      findOut(id) {
        const pid = owned?.peer.pidStartedBy(id);
        return pid ? { pid } : null;
      },
    },
  };
}
