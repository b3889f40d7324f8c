import { z } from 'zod';
import { RESUME_SCHEMES } from './resume-schemes.ts';

export type ResumeScheme = (typeof RESUME_SCHEMES)[number];

const text = (max: number): z.ZodString => z.string().trim().max(max);

/** A saved fleet. It holds no secret. Anything left out takes the fleet's own default. */
export const profileSchema = z.strictObject({
  name: text(80).min(1).default('My fleet'),
  /** Zenoh endpoints such as `tls/10.0.0.5:7447`; a bare `host:port` takes its protocol from `security`. */
  connect: z.array(text(300).min(1)).max(64).default([]),
  listen: z.array(text(300).min(1)).max(16).default([]),
  /** Whether `connect` names Zenoh routers, through which alone the fleet is reached. */
  routers: z.boolean().default(false),
  /** URLs of Zenoh's remote-api plugin, tried in turn. With one, `connect` and `listen` are not used. */
  gateway: z.array(text(300).min(1)).max(8).default([]),
  namespace: text(200).min(1).default('strands'),
  security: z.enum(['mtls', 'none']).default('mtls'),
  /** Consent to an unencrypted mesh that reaches beyond this machine. */
  acceptInsecure: z.boolean().default(false),
  /** Paths of PEM files. */
  tls: z.strictObject({ ca: text(4096), cert: text(4096), key: text(4096) }).optional(),
  /** Path of the fleet's access rules, which the console then enforces on its own links too. */
  aclFile: text(4096).min(1).optional(),
  resumeScheme: z.enum(RESUME_SCHEMES).default('signed-assertion'),
  /** How long a peer may go on moving after a stop before that is an alarm. */
  brakingSeconds: z.number().min(0.1).max(30).default(1.5),
  /** Multiplies the sensor noise that still counts as standing still. */
  noiseAllowance: z.number().min(0.1).max(20).default(1),
});

export type Profile = z.output<typeof profileSchema>;
export type ProfileInput = z.input<typeof profileSchema>;
