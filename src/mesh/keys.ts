/** The mesh's key expressions. Zenoh adds the fleet's namespace in front of each. */

export const BROADCAST_KEY = 'strands/broadcast';
export const ESTOP_KEY = 'strands/safety/estop';
export const RESUME_KEY = 'strands/safety/resume';

/** Consoles talk among themselves here, clear of the fleet's rate filters. */
export type ConsoleTopic = 'ask-resumes' | 'resume-record' | 'witness' | 'holds' | 'approval' | 'drill' | 'trust';
export const consoleKey = (topic: ConsoleTopic | '*'): string => `allstop/consoles/${topic}`;

export type TelemetryTopic = 'state' | 'pose' | 'odom' | 'health';
export const TELEMETRY_TOPICS: readonly TelemetryTopic[] = ['state', 'pose', 'odom', 'health'];

/**
 * Never put on `strands/∗/cmd`: it also matches the safety filter's pattern, so it can use up that filter's half
 * second and make a peer drop the lockout that follows.
 */
export const peerKey = (peer: string, topic: TelemetryTopic | 'presence' | 'cmd' | 'safety/event'): string =>
  `strands/${peer}/${topic}`;

export const cameraKey = (peer: string, camera: string): string => `strands/${peer}/camera/${camera}`;

export const replyKey = (asker: string, responder: string, turn: string): string =>
  `strands/${asker}/response/${responder}/${turn}`;

export const repliesKey = (asker: string): string => `strands/${asker}/response/**`;

/** What upstream lets stand in a key: nothing that Zenoh would read as a separator or a wildcard. */
export function isIdentifier(value: unknown): value is string {
  return typeof value === 'string' && /^[\w.-]{1,128}$/.test(value);
}

export function isPeerId(value: unknown): value is string {
  return isIdentifier(value) && value !== 'broadcast' && value !== 'safety';
}
