/** Picks out of a peer's telemetry the numbers that say whether it is moving. */
import type { TelemetryTopic } from '../../mesh/keys.ts';
import { clipped, type Body } from '../../mesh/messages.ts';
import { isObject } from '../../mesh/python-json.ts';

/** A `heading` is a position that wraps round at a full turn. */
export type Quantity = 'position' | 'heading' | 'velocity';

export interface Reading {
  name: string;
  quantity: Quantity;
  /** Not finite when the peer could not read it. */
  value: number;
}

const MAX_READINGS = 1024;
const MAX_DEPTH = 5;

/** A composite robot lists its parts among its joints, with counts that stay the same when no joint can be read. */
const PARTS = 'parts';
const NOT_MOTION = /(^|[._])(effort|torque|tau|force|current|load|voltage|temp\w*|covariance|stamp|timestamp|header)$/;
const VELOCITY = /^(v[xyz]?|w[xyz]?|vyaw|omega|linear|angular|twist)$|(^|[._])(vel|velocity|speed|rate|dq)(_[xyz])?$/;
const HEADING = /^(theta|yaw|heading|roll|pitch|rpy)$/;
const POSITION = /^([xyz]|quat|quaternion|orientation|translation|rotation)$|(^|_)(pos|position|pose)(_[xyz])?$/;
/** These say where a robot is, in units whose noise we cannot judge. */
const GEOGRAPHIC = /^(lat|lon|lng|latitude|longitude)$/;

export function motionReadings(topic: Exclude<TelemetryTopic, 'health'>, body: Body): Reading[] {
  const readings: Reading[] = [];
  const quantityOf = topic === 'state' ? jointQuantity : poseQuantity;
  const collect = (value: unknown, name: string, quantity: Quantity | null, depth: number): void => {
    const nested = Array.isArray(value) || isObject(value);
    if (!nested || depth === MAX_DEPTH) {
      // Names and flags travel beside the numbers. Anything else that is not a number is one that we cannot read.
      const label = typeof value === 'boolean' || (typeof value === 'string' && !/^[-+.]*(\d|nan$|inf)/i.test(value));
      if (quantity && !label) readings.push({ name, quantity, value: typeof value === 'number' ? value : NaN });
    } else {
      for (const [field, inner] of Object.entries(value)) {
        if (readings.length >= MAX_READINGS) return;
        if (NOT_MOTION.test(field.slice(-80)) || (depth === 0 && field === PARTS)) continue;
        const path = name === '' ? clipped(field, 80) : `${name}.${clipped(field, 80)}`;
        if (GEOGRAPHIC.test(field)) collect(null, path, 'position', depth + 1);
        else collect(inner, path, quantityOf(field, quantity), depth + 1);
      }
    }
  };
  collect(topic === 'state' ? body.joints : body, '', null, 0);
  // What lies past the limit goes unjudged, so it must read as something we could not see.
  if (readings.length >= MAX_READINGS) readings.push({ name: '(more)', quantity: 'position', value: NaN });
  return readings;
}

/** Joints have any name, so everything under `joints` is a position unless it is called a velocity. */
function jointQuantity(field: string, parent: Quantity | null): Quantity {
  return parent === 'velocity' || (field.length > 2 && VELOCITY.test(field)) ? 'velocity' : 'position';
}

/** Pose and odometry are up to the driver, and carry counters and clocks too, so only known names count. */
function poseQuantity(field: string, parent: Quantity | null): Quantity | null {
  if (parent === 'velocity') return parent;
  // Inside an orientation, `w` is part of a quaternion and not a turn rate.
  if (VELOCITY.test(field) && !(parent && field === 'w')) return 'velocity';
  if (HEADING.test(field)) return 'heading';
  return parent ?? (POSITION.test(field) ? 'position' : null);
}

export function healthReadings(body: Body): Reading[] {
  const temperatures = isObject(body.temps) ? Object.entries(body.temps).slice(0, 16) : [];
  const named: [string, unknown][] = [
    ['Battery %', body.battery_pct],
    ['CPU load', body.cpu_load],
    ['Memory %', body.mem_pct],
    ...temperatures.map(([part, value]): [string, unknown] => [`${clipped(part, 40)} °C`, value]),
  ];
  return named.flatMap(([name, value]) => (typeof value === 'number' ? [{ name, quantity: 'position', value }] : []));
}
