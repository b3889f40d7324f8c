/** What a screen can ask about the roster, holds and cameras. */
import { z } from 'zod';

export const MAX_ROSTER_ENTRIES = 10_000;
/** As base64, a file of this size still fits in one request from a browser. */
export const MAX_ROSTER_FILE_BYTES = 750_000;
export const SERVICE_STATES = ['in-service', 'out-of-service', 'retired'] as const;
export type Service = (typeof SERVICE_STATES)[number];

export const peerIdSchema = z
  .string()
  .regex(/^(?!(broadcast|safety)$)[\w.-]{1,128}$/, 'A peer id is 1 to 128 letters, digits, ".", "_" and "-".');
const line = (what: string, most: number): z.ZodString =>
  z
    .string()
    .trim()
    .max(most, `${what} is at most ${most} characters.`)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, `${what} is one line of text.`);
export const groupSchema = line('A group', 60)
  .min(1, 'A group needs a name.')
  .regex(/^[^,;]*$/, 'A group has no "," or ";" in its name.');

export const rosterEntrySchema = z.object({
  id: peerIdSchema,
  label: line('A label', 120),
  location: line('A location', 120),
  groups: z.array(groupSchema).max(20, 'A peer is in at most 20 groups.'),
  service: z.enum(SERVICE_STATES),
});
export type RosterEntry = z.infer<typeof rosterEntrySchema>;
/** A field that is left out stays as it is. */
export const rosterChangeSchema = rosterEntrySchema.partial().required({ id: true });
export type RosterChange = z.infer<typeof rosterChangeSchema>;

export const bareEntry = (id: string): RosterEntry => ({
  id,
  label: '',
  location: '',
  groups: [],
  service: 'in-service',
});
/** "Cell A" and "cell a" are one group, or a hold would miss a robot for a capital letter or a pasted space. */
export const groupKey = (name: string): string => name.normalize('NFKC').replace(/\s+/g, ' ').toLowerCase();
export const sameGroup = (left: string, right: string): boolean => groupKey(left) === groupKey(right);
export const isInGroup = (entry: Pick<RosterEntry, 'groups'> | null | undefined, group: string): boolean =>
  entry?.groups.some((one) => sameGroup(one, group)) ?? false;
export const groupsIn = (text: string): string[] => text.split(/[,;]/).flatMap((group) => group.trim() || []);

export interface RosterLine extends RosterEntry {
  presence: 'live' | 'silent' | 'never-heard';
  /** Whether a stop waits for it. */
  counted: boolean;
}

export const holdTargetSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('peer'), name: peerIdSchema }),
  z.object({ kind: z.literal('group'), name: groupSchema }),
]);
export type HoldTarget = z.infer<typeof holdTargetSchema>;
const holdReason = z.string().trim().max(500, 'A reason is at most 500 characters.');

export type HoldSummary = HoldTarget & {
  id: string;
  /** The enrolled operator who signed it, or else the name that it claims. */
  owner: string;
  ownerProven: boolean;
  reason: string;
  at: number;
  /** Released here, but these consoles or agents have not taken the release and still hold. */
  released: { stillHeldBy: string[] } | null;
};
export type HoldListing = HoldSummary & { peers: string[] };

export interface PeerHold {
  /** Only `held` says that it is at rest. `unverified` took the stop, but reports neither task nor motion. */
  state: 'stopping' | 'held' | 'unverified' | 'active' | 'unconfirmed' | 'releasing';
  /** An agent refuses to start. Any other peer can start, and is then stopped by the console. */
  enforcedBy: 'agent' | 'console';
  detail: string;
  holds: HoldSummary[];
}

export interface HoldsStatus {
  /** `unsafe` calls for the hardware stop: a held peer is live, and has not been seen at rest. */
  outcome: 'held' | 'doubtful' | 'unsafe';
  headline: string;
  advice: string;
}

export interface CameraFrame {
  width: number;
  height: number;
  /** Raw pixels are one byte a channel, in grey, RGB or RGBA. */
  encoding: 'jpeg' | 'raw';
  base64: string;
}

export interface CameraView {
  /** How much longer `frame` may be shown. */
  freshForMs: number;
  frame: CameraFrame | null;
  /** Why there is no frame. */
  detail: string;
}

const watcher = z.string().min(1).max(64);

export const rosterActions = {
  listRoster: z.undefined(),
  changeRoster: rosterChangeSchema,
  renamePeer: z.strictObject({ from: peerIdSchema, to: peerIdSchema }),
  /** Adds and updates the peers that the file lists, and leaves the rest. */
  importRoster: z.strictObject({ base64: z.base64().max((MAX_ROSTER_FILE_BYTES / 3) * 4, 'The file is over 750 kB.') }),
  exportRoster: z.undefined(),
  placeHold: z.strictObject({ target: holdTargetSchema, reason: holdReason.min(1, 'Give a reason for the hold.') }),
  /** By id, so that a hold placed since the operator looked is not lifted with it. */
  releaseHold: z.strictObject({ id: z.string().max(64), reason: holdReason.default('') }),
  /** Subscribes if need be. The subscription ends a few seconds after the last call. */
  watchCamera: z.strictObject({ watcher, peer: peerIdSchema, camera: z.string().min(1).max(128) }),
  leaveCamera: z.strictObject({ watcher }),
};

export interface RosterResults {
  listRoster: { lines: RosterLine[]; holds: HoldListing[] };
  changeRoster: null;
  renamePeer: null;
  importRoster: { added: number; changed: number; unchanged: number; ignoredColumns: string[] };
  exportRoster: string;
  placeHold: HoldListing;
  releaseHold: null;
  watchCamera: CameraView;
  leaveCamera: null;
}

export const targetText = ({ kind, name }: HoldTarget): string => (kind === 'group' ? `the group ${name}` : name);

export function importText({ added, changed, unchanged, ignoredColumns }: RosterResults['importRoster']): string {
  const ignored = ignoredColumns.length > 0 ? ` These columns were not read: ${ignoredColumns.join(', ')}.` : '';
  return `Imported: ${added} added, ${changed} changed, ${unchanged} unchanged.${ignored}`;
}
