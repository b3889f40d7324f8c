/** Everything a screen can ask of the console. Both hosts and the preload derive their channels from this table. */
import { z } from 'zod';
import { SHELVE_MINUTES } from './alarms.ts';
import type { PeerDetail, Readiness } from './fleet.ts';
import { historyActions, type HistoryResults } from './history.ts';
import { profileSchema } from './profile.ts';
import { recoveryActions, type RecoveryResults } from './recovery.ts';
import { supportActions, type SupportResults } from './support.ts';
import { siteActions, type SiteResults } from './site.ts';
import { rosterActions, type RosterResults } from './roster.ts';
import { shiftActions, type ShiftResults } from './shift.ts';
import { webhookActions, type WebhookResults } from './webhook.ts';
import { backupActions, type BackupResults } from './backup.ts';
import { nearMissActions, type NearMissResults } from './near-miss.ts';
import type { ResumeStatus, StopStatus } from './safety.ts';
import type { DemoScenario, SettingsView, Update } from './view.ts';

const nothing = z.undefined();
const name = z.string().min(1).max(300);
const comment = z.string().trim().max(2000);
const onePeer = z.strictObject({ peer: name });

export const actionSchemas = {
  /** Takes no argument and ignores any, so that no mistake in a caller can refuse a stop. */
  stop: z.unknown().optional(),
  stopPeer: onePeer,
  /** `shown` lists the stops on screen. One that came since is not released by an operator who never saw it. */
  resume: z.strictObject({
    reason: comment.min(1, 'Give a reason for the resume.'),
    shown: z.array(name).max(64).optional(),
  }),
  retirePeer: onePeer,
  peerDetail: onePeer,
  /** Asks every peer whether it is locked. Stops nothing. */
  probeLockouts: nothing,
  checkReadiness: nothing,

  acknowledgeAlarms: z.strictObject({ ids: z.array(name).min(1).max(1000), comment: comment.default('') }),
  shelveAlarm: z.strictObject({ id: name, minutes: z.literal(SHELVE_MINUTES), comment: comment.default('') }),
  unshelveAlarm: z.strictObject({ id: name }),
  silenceAlarms: nothing,

  settings: nothing,
  /** Saves the profile and switches to that fleet. Invalid settings are refused and nothing changes. */
  connectFleet: profileSchema,
  openDemo: nothing,
  setOverrideCode: z.strictObject({ code: z.string().trim().min(1).max(256) }),
  /** Takes the key file that the fleet's own `resume_authority keygen` wrote. */
  importResumeKey: z.strictObject({ pem: z.string().min(1).max(16_384), passphrase: z.string().max(1024) }),
  enrolOperator: z.strictObject({ name: z.string().trim().min(1).max(80), publicKey: z.string().trim().max(200) }),
  revokeOperator: z.strictObject({ publicKey: name }),

  demoScenarios: nothing,
  stageScenario: z.strictObject({ id: name }),

  ...historyActions,
  ...recoveryActions,
  ...siteActions,
  ...supportActions,
  ...rosterActions,
  ...shiftActions,
  ...webhookActions,
  ...backupActions,
  ...nearMissActions,
};

export interface ActionResults
  extends
    HistoryResults,
    RecoveryResults,
    SiteResults,
    SupportResults,
    RosterResults,
    ShiftResults,
    WebhookResults,
    BackupResults,
    NearMissResults {
  /** Returns as soon as the stop has been put on the wire; updates carry what follows. */
  stop: StopStatus;
  stopPeer: null;
  /** Returns when the resume has been confirmed or has failed. */
  resume: ResumeStatus;
  retirePeer: null;
  peerDetail: PeerDetail;
  probeLockouts: null;
  checkReadiness: Readiness;
  acknowledgeAlarms: null;
  shelveAlarm: null;
  unshelveAlarm: null;
  silenceAlarms: null;
  settings: SettingsView;
  /** The profile is saved either way; `detail` says in plain words why the fleet was not reached. */
  connectFleet: { connected: boolean; detail: string };
  openDemo: null;
  setOverrideCode: null;
  importResumeKey: null;
  enrolOperator: null;
  revokeOperator: null;
  demoScenarios: DemoScenario[];
  stageScenario: null;
}

export type ActionName = keyof typeof actionSchemas;
export type ActionInput<Name extends ActionName> = z.input<(typeof actionSchemas)[Name]>;
export type ActionArguments<Name extends ActionName> = z.output<(typeof actionSchemas)[Name]>;

/** A refusal travels as a value, because neither IPC nor HTTP carries an error's message intact. */
export type Reply<Value> = { ok: true; value: Value } | { ok: false; error: string };

export type Actions = {
  [Name in ActionName]: (
    ...input: undefined extends ActionInput<Name> ? [] : [ActionInput<Name>]
  ) => Promise<Reply<ActionResults[Name]>>;
};

/** What a screen holds, over the preload in Electron and over a socket in a browser. */
export interface Bridge extends Actions {
  /** The first update after subscribing, and after any reconnection, is a full one. Returns the way to unsubscribe. */
  subscribe(listener: (update: Update) => void): () => void;
}

/** `window.allstop`. Updates come as JSON, since Electron copies objects field by field at each of two borders. */
export interface PreloadBridge extends Actions {
  subscribe(listener: (json: string) => void): () => void;
}

/** What a host serves. */
export interface ConsoleService {
  /** Parses `input`, then runs the action before its first `await`. Never rejects. */
  dispatch(name: string, input: unknown): Promise<Reply<unknown>>;
  /** Calls the listener at once with a full update. */
  subscribe(listener: (update: Update) => void): () => void;
  close(): Promise<void>;
}
