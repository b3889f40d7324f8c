import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { SESSION, type Bed } from '../src/agent/checkpoints/testing/bed.ts';
import { newBed } from '../src/agent/checkpoints/testing/setup.ts';
import { upstreamPython } from './upstream.ts';

/** Runs a real Strands agent with the documented hook. Its tools are called directly, so no model is needed. */
async function agentDoes(bed: Bed, calls: string, session = SESSION): Promise<string> {
  const command = `#!/bin/sh\nexec "${process.execPath}" "${resolve('src/cli/main.ts')}" "$@"\n`;
  fs.writeFileSync(join(bed.root, 'allstop'), command, { mode: 0o755 });
  const script = `
import os
from allstop_checkpoints import Checkpoints
from strands import Agent
from strands.models import Model
from strands.vended_tools import edit, file_editor, shell, write

class NoModel(Model):
    def get_config(self): return {}
    update_config = stream = structured_output = None

here = os.path.abspath
agent = Agent(model=NoModel(), tools=[edit, file_editor, shell, write], hooks=[Checkpoints("${session}")])
tool = agent.tool
${calls}`;
  const env = {
    PATH: `${bed.root}:${process.env.PATH}`,
    PYTHONPATH: resolve('packaging'),
    PYTHONDONTWRITEBYTECODE: '1',
    ALLSTOP_SESSIONS_DIR: bed.options.sessionsDir,
  };
  const { python } = upstreamPython('0.5.3');
  return (await promisify(execFile)(python, ['-c', script], { cwd: bed.workspace, env })).stdout;
}

test("a Strands agent's edits and shell commands are rewound one tool call at a time", async () => {
  const bed = newBed({ 'route.txt': 'speed 1\n', 'old.txt': 'old\n' });
  await agentDoes(
    bed,
    `tool.edit(path=here("route.txt"), old_str="speed 1", new_str="speed 2")
tool.file_editor(command="view", path=here("route.txt"))
tool.write(path=here("-plan é.txt"), content="plan")
tool.shell(command="rm old.txt; echo 'speed 9' > route.txt; umask 22; echo made > made.txt")`,
  );
  const { points, writer } = bed.store.timeline(SESSION, undefined, 9);
  expect(points.map(({ tool }) => tool).reverse()).toEqual(['edit', 'write', 'shell', 'after shell']);
  expect(writer.state).toBe('stopped');
  expect(Object.keys(bed.files()).sort()).toEqual(['-plan é.txt', 'made.txt', 'route.txt']);

  expect(bed.rewind(2).outcome).toBe('complete');
  expect(bed.files()).toEqual({
    'route.txt': 'speed 2\n',
    'old.txt': 'old\n',
    '-plan é.txt': expect.stringMatching(/plan$/),
  });
  expect(bed.rewind(0).outcome).toBe('complete');
  expect(bed.files()).toEqual({ 'route.txt': 'speed 1\n', 'old.txt': 'old\n' });
});

test('a tool is not run if its checkpoint fails', async () => {
  const bed = newBed({ 'route.txt': 'speed 1\n' });
  const printed = await agentDoes(bed, 'print(tool.write(path=here("route.txt"), content="speed 9"))', 'not an id');
  expect(printed).toContain('No checkpoint could be taken');
  expect(bed.files()).toEqual({ 'route.txt': 'speed 1\n' });
});
