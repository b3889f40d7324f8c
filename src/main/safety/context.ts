import type { Link } from '../../mesh/link.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import type { Recorder } from '../audit/recorder.ts';
import type { Peer } from '../fleet/peer.ts';
import type { Credentials } from '../operator/credentials.ts';
import type { Proofs } from '../shift/proofs.ts';
import type { Workstation } from '../workstation.ts';
import type { Commander } from './commander.ts';
import type { Latch } from './latch.ts';
import type { Scheduler } from './scheduler.ts';

/** What the parts that stop and resume one fleet share. */
export interface SafetyContext {
  readonly consoleId: string;
  readonly operator: string;
  readonly settings: MeshSettings;
  readonly link: Link;
  /** Since when the link has been up, on the monotonic clock; null while it is down. */
  readonly linkUpAt: number | null;
  readonly peers: ReadonlyMap<string, Peer>;
  readonly scheduler: Scheduler;
  readonly commander: Commander;
  readonly workstation: Pick<Workstation, 'signIn'>;
  readonly proofs: Proofs;
  readonly latch: Latch;
  readonly credentials: Credentials;
  /** Files each record under the open incident. */
  readonly history: Recorder;
  /** The link does not hand back what we publish, yet a replay of it must be known for one. */
  noteOwnEnvelope(key: string, text: string): void;
  /** Asks for everything to be looked at again, within `delayMs`. */
  wake(delayMs?: number): void;
}
