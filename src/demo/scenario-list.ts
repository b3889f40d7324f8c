import type { DemoScenario } from '../shared/view.ts';

/** In the menu's order: faults of robots first, then what can arrive on the mesh. */
const SCENARIOS = {
  'cannot-stop': ['A robot that cannot stop', 'arm-2 will refuse the next stop. Press stop to see it.'],
  'false-ok': [
    'A robot that says yes and carries on',
    'rover-1 will acknowledge the next stop and keep moving. Press stop to see it.',
  ],
  frozen: [
    'A robot goes silent',
    'arm-3 stops answering. It goes stale, then lost, and no stop can be confirmed for it.',
  ],
  restart: [
    'A robot restarts',
    'arm-1 comes back unlocked and working. During a stop, it is stopped and locked again.',
  ],
  'slow-clock': ['A wrong clock', "sim-1's presence runs 20 s behind. See it flagged, and in Readiness."],
  repair: ['Repair the robots', 'Ends each of the faults above.'],
  'robot-stop': [
    'A robot stops the fleet',
    'arm-1 issues an emergency stop. The console holds it and confirms each peer.',
  ],
  replay: [
    'Replayed stop',
    'A stop is sent, then copied under another name. Expect a replay alert with both side by side.',
  ],
  'quick-replay': [
    'A stop doubled by its sender',
    'One Zenoh id sends a stop twice within 0.2 s, under two names. Expect a replay alert, not corroboration.',
  ],
  'same-time': [
    'One stop from two Zenoh ids',
    'The same stop arrives from two ids within 0.2 s. Expect "corroborated (claimed)".',
  ],
  'corroborated-claimed': ['Two issuers stop', 'Two robots each issue a stop. Expect "corroborated (claimed)".'],
  'corroborated-verified': [
    'Two operators stop',
    'The day-shift and night-shift operators each sign a stop. Expect "corroborated (verified)".',
  ],
  forgery: [
    'A signed stop is copied',
    "An operator's stop is re-sent at once from another Zenoh id. Expect replay or forgery, not corroboration.",
  ],
  'signed-replay': [
    'A signed stop is sent again',
    "An operator's stop comes again, unchanged, from the same Zenoh id. Expect replay or forgery.",
  ],
  'bad-resume': [
    'Resume with the wrong key',
    'A stranger tries to resume. Expect a bad-proof alert, and no peer released.',
  ],
  'replayed-resume': [
    'Replayed resume',
    'A stop, a valid resume, and that resume once more. Expect a used-nonce alert.',
  ],
  'outdated-resume': ['Resume older than the stop', 'A proof made before the stop arrives after it. The stop holds.'],
  'mismatched-id': ['Mismatched Zenoh id', 'A resume names one Zenoh id and comes from another. It is refused.'],
  stale: ['Stale stop', 'A stop dated two minutes ago arrives. It is refused, with an alert.'],
  future: ['Stop from the future', 'A stop dated five minutes ahead arrives. It is refused, with an alert.'],
  impostor: ['Two peers with one id', 'For five seconds a second session claims to be arm-1.'],
  flood: [
    'Replay flood',
    'A stop is replayed 20,000 times under 2,000 names. Expect a few alarm rows, and a stop that still lands.',
  ],
} as const;

export type ScenarioId = keyof typeof SCENARIOS;

export const scenarioList: DemoScenario[] = Object.entries(SCENARIOS).map(([id, [title, description]]) => ({
  id,
  title,
  description,
}));

export function isScenarioId(id: string): id is ScenarioId {
  return Object.hasOwn(SCENARIOS, id);
}
