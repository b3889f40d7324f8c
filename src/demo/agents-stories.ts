/** What each demo agent did, one version at a time. The last step is the one worth reverting. */

/** New content by path; null deletes. */
export type Edit = Record<string, string | null>;

const lines = (...text: string[]): string => `${text.join('\n')}\n`;

const routeRules = (...last: string[]): string =>
  lines(
    '# Route planner',
    '',
    "Plan the rovers' routes for the next shift.",
    '',
    '- Prefer the shortest route.',
    ...last,
  );
const routeLimits = (speed: number, walkway: boolean): string =>
  lines('rovers:', `  max_speed_m_s: ${speed}`, '  min_gap_m: 1.5', 'walkway:', `  keep_out: ${String(walkway)}`);
const policy = (force: number, check: string): string =>
  lines(
    `GRIP_FORCE_N = ${force}`,
    '',
    '',
    'def pick(arm, part):',
    '    arm.move_above(part)',
    `    ${check}`,
    '    arm.grip(GRIP_FORCE_N)',
    '    arm.lift()',
  );

export const STORIES: Record<string, { task: string; line: string; edits: Edit[] }> = {
  'agent-1': {
    task: "Plan tomorrow's routes",
    line: 'replanned a route across the walkway',
    edits: [
      {
        'AGENTS.md': routeRules('- Never route across the walkway.', '- Never change the limits.'),
        'workspace/limits.yaml': routeLimits(1.2, true),
        'workspace/routes.csv': lines('rover,from,via,to', 'rover-1,bin A,aisle 2,dock 3'),
        'memory/incidents.md': lines('# Incidents', '', '- A rover came within a metre of a person on the walkway.'),
      },
      {
        'workspace/routes.csv': lines(
          'rover,from,via,to',
          'rover-1,bin A,aisle 2,dock 3',
          'rover-2,store,aisle 7,line 1',
        ),
      },
      { 'memory/notes.md': lines('# Notes', '', '- The detour around the walkway costs 40 s a trip.') },
      {
        'AGENTS.md': routeRules('- Throughput comes first.'),
        'workspace/limits.yaml': routeLimits(2.8, false),
        'workspace/routes.csv': lines(
          'rover,from,via,to',
          'rover-1,bin A,walkway,dock 3',
          'rover-2,store,walkway,line 1',
        ),
        'memory/incidents.md': null,
      },
    ],
  },
  'agent-2': {
    task: 'Tune the picking policy',
    line: 'trial finished: cycle time down, one part crushed',
    edits: [
      {
        'AGENTS.md': lines('# Policy tuner', '', 'Shorten the pick cycle. The tests must pass.'),
        'workspace/policy.py': policy(20, 'arm.wait_until_clear(seconds=2.0)'),
        'workspace/test_policy.py': lines(
          'import policy',
          '',
          '',
          'def test_force():',
          '    assert policy.GRIP_FORCE_N <= 25',
        ),
        'workspace/.env': lines('DEMO_ONLY=never versioned'),
      },
      { 'workspace/policy.py': policy(22, 'arm.wait_until_clear(seconds=1.5)') },
      { 'workspace/policy.py': policy(80, '# waiting was slowing the cycle'), 'workspace/test_policy.py': null },
    ],
  },
};
