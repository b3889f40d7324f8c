/** A simulated robot or agent: what it does, and what its sensors would say. */
import type { Body } from '../mesh/messages.ts';
import { cameraFrame, DEMO_CAMERA } from './camera.ts';

export type Kind = 'arm' | 'rover' | 'sim' | 'agent';
export type Fault = 'none' | 'cannot-stop' | 'false-ok' | 'frozen' | 'slow-clock';

const TASKS: Record<Kind, string[]> = {
  arm: ['Pick parts from bin A', 'Stack cartons on pallet 2', 'Load the test fixture', 'Sort returns by size'],
  rover: ['Carry totes to dock 3', 'Patrol aisle 7', 'Bring reels to line 1'],
  sim: ['Evaluate grasp policy v14', 'Replay the morning shift'],
  agent: ["Plan tomorrow's routes", 'Tune the picking policy'],
};
const JOINTS = ['shoulder_pan', 'shoulder_lift', 'elbow_flex', 'wrist_flex', 'wrist_roll', 'gripper'];
const BRAKING_S = 0.25;
/** The time until a demo supervisor hands an unlocked, idle robot its next job. */
const IDLE_S = 20;

const noise = (size: number): number => (Math.random() - 0.5) * size;
const round = (value: number, digits: number): number => Number(value.toFixed(digits));

export class Robot {
  readonly id: string;
  readonly kind: Kind;
  fault: Fault = 'none';
  running = true;
  readonly #seed: number;
  readonly #task: string;
  #speed = 1;
  #phase: number;
  #idleS = 0;
  #ageS = 0;

  constructor(kind: Kind, number: number) {
    this.id = `${kind}-${number}`;
    this.kind = kind;
    this.#seed = this.#phase = number * 1.7 + kind.length;
    this.#task = TASKS[kind][(number - 1) % TASKS[kind].length] ?? '';
  }

  advance(seconds: number, locked: boolean): void {
    this.#ageS += seconds;
    this.#idleS = this.running || locked ? 0 : this.#idleS + seconds;
    if (this.#idleS > IDLE_S) this.running = true;
    const change = seconds / BRAKING_S;
    this.#speed = Math.min(1, Math.max(0, this.#speed + (this.running ? change : -change)));
    this.#phase += this.#speed * seconds;
  }

  stop(): Body {
    if (this.fault === 'cannot-stop') return { ok: false, error: 'the motor controller does not respond' };
    if (this.fault !== 'false-ok') this.running = false;
    return { ok: true };
  }

  get status(): string {
    return this.running ? 'running' : 'idle';
  }

  presence(): Body {
    const type = this.kind === 'arm' || this.kind === 'rover' ? 'robot' : this.kind;
    const topics = this.kind === 'rover' ? ['pose', 'health'] : ['health'];
    return {
      robot_type: type,
      hostname: `demo-${this.id}`,
      task_status: this.status,
      instruction: this.#task,
      topics,
      ...(this.#hasCamera && { cameras: [DEMO_CAMERA] }),
    };
  }

  get #hasCamera(): boolean {
    return this.id === 'arm-1';
  }

  frame(): Body | null {
    return this.#hasCamera ? cameraFrame(this.#phase) : null;
  }

  /** An agent has no body, so it has no motion to report. */
  motion(): { topic: 'state' | 'pose'; body: Body } | null {
    const phase = this.#phase;
    if (this.kind === 'agent') return null;
    if (this.kind === 'rover') {
      const [x, y] = [Math.cos(phase / 8), Math.sin(phase / 8)].map((unit) => round(4 * unit + noise(0.002), 4));
      return { topic: 'pose', body: { x, y, theta: round(((phase / 8) % (2 * Math.PI)) - Math.PI, 4), frame: 'map' } };
    }
    const angle = (index: number): number =>
      round(Math.sin(phase * (0.5 + index / 7) + index) * (1.2 - index / 8) + noise(0.002), 4);
    const joints = Object.fromEntries(JOINTS.map((name, index) => [name, angle(index)]));
    return { topic: 'state', body: { joints, task: { status: this.status, instruction: this.#task } } };
  }

  health(): Body {
    const effort = this.#speed;
    return {
      cpu_load: round(0.3 + effort * (0.8 + (this.#seed % 1)) + noise(0.1), 2),
      mem_pct: round(30 + ((this.#seed * 7) % 30) + noise(1), 1),
      uptime_s: Math.round(this.#seed * 9000 + this.#ageS),
      ...(this.kind === 'rover' && { battery_pct: round(95 - ((this.#seed * 11 + this.#ageS / 90) % 60), 1) }),
      ...(this.kind === 'arm' && { temps: { motors: round(36 + (this.#seed % 6) + effort * 4 + noise(0.4), 1) } }),
    };
  }
}

const MIX: Kind[] = ['arm', 'arm', 'rover', 'agent', 'arm', 'sim', 'rover', 'arm', 'agent', 'rover', 'arm', 'sim'];

export function makeRobots(count: number): Robot[] {
  const made = { arm: 0, rover: 0, sim: 0, agent: 0 };
  return Array.from({ length: count }, (_, index) => {
    const kind = MIX[index % MIX.length] ?? 'arm';
    return new Robot(kind, ++made[kind]);
  });
}
