/** The demo's real agents: real processes, real git, and a history in which something has gone wrong. */
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Agent } from '../agent/agent.ts';
import { capture } from '../agent/checkpoints/capture.ts';
import type { AgentOptions } from '../agent/setup.ts';
import { STORIES, type Edit } from './agents-stories.ts';

/** Elsewhere the agent does not run, and simulated peers keep these places. */
export const REAL_AGENT_IDS = process.platform === 'linux' ? Object.keys(STORIES) : [];

/** It works until it is stopped, or until the demo's own process has gone. */
const WORK = `n=0
while kill -0 "$DEMO_PID" 2>/dev/null; do
  if [ $((n % 4)) = 0 ]; then echo "$(date +%T) $DEMO_LINE" | tee -a workspace/activity.log; fi
  n=$((n + 1)); sleep 1
done`;

export interface DemoAgentOptions extends Pick<AgentOptions, 'settings' | 'connect' | 'onFault'> {
  ids: string[];
  /** The demo's data folder. */
  dir: string;
  operatorKey: string;
}

function apply(home: string, edit: Edit): void {
  for (const [name, content] of Object.entries(edit)) {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
}

/** Each demo begins afresh. Resolves once the agents are on the mesh; their histories follow in a moment. */
export function openDemoAgents({ ids, dir, operatorKey, ...common }: DemoAgentOptions): Promise<Agent[]> {
  const all = join(dir, 'agents');
  rmSync(all, { recursive: true, force: true, maxRetries: 3 });
  mkdirSync(all, { recursive: true });
  const root = mkdtempSync(join(all, 'run-'));
  const stories = Object.entries(STORIES).filter(([id]) => ids.includes(id));
  return Promise.all(
    stories.map(([id, { task, line, edits }]) => {
      const home = join(root, id, 'home');
      const sessionsDir = join(root, id, 'sessions');
      mkdirSync(home, { recursive: true });
      apply(home, edits[0] ?? {});
      return Agent.open({
        ...{ ...common, id, home, task },
        stateDir: join(root, id, 'state'),
        sessionsDir,
        listenMs: 0,
        env: { PATH: process.env.PATH, DEMO_PID: String(process.pid), DEMO_LINE: line },
        command: ['sh', join(root, 'work.sh')],
        access: { [operatorKey]: 'owner' },
        async seed(versions) {
          writeFileSync(join(root, 'work.sh'), WORK);
          for (const edit of edits.slice(1)) {
            await versions.save();
            // Each file is one tool call, so a session can be rewound to the middle of a version.
            for (const [path, content] of Object.entries(edit)) {
              const tool = content === null ? 'delete_file' : 'write_file';
              capture({ sessionsDir, session: 'night-shift', title: task, tool, paths: [path], from: home });
              apply(home, { [path]: content });
            }
          }
        },
      });
    }),
  );
}
