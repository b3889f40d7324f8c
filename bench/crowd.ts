/** Simulated peers in a process of their own, shared evenly among the routers in ZENOH_CONNECT: `crowd.ts COUNT`. */
import { Fleet } from '../src/demo/fleet.ts';
import { resolveSettings } from '../src/mesh/settings.ts';

const { settings, problems } = resolveSettings(process.env, null);
if (!settings) throw new Error(problems.join(' '));
const { connect, resumeKeys } = settings;

new Fleet({
  port: 0,
  routers: (place) => ({ ...settings, connect: connect.filter((_, index) => index === place % connect.length) }),
  peers: Number(process.argv[2]),
  resumeKeys,
  telemetry: false,
  onFault: console.error,
});
process.stdin.resume().on('end', () => process.kill(process.pid, 'SIGKILL'));
