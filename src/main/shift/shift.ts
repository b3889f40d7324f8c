/** The parts of a station that a shift uses: approvals and drills, its own and other consoles'. */
import { Variables } from '../../shared/variables.ts';
import type { Alarm } from '../../shared/alarms.ts';
import type { HoldsStatus } from '../../shared/roster.ts';
import type { NamedOperatorsView, ShiftView } from '../../shared/shift.ts';
import { savedAlarms } from '../alarms/alarm-desk.ts';
import type { Station } from '../station.ts';
import type { Workstation } from '../workstation.ts';
import { Approvals } from './approvals.ts';
import { DrillNotices } from './drill-notices.ts';
import { Drill } from './drill.ts';

const SECRET_VARIABLES = ['STRANDS_MESH_OVERRIDE_CODE', 'STRANDS_MESH_RESUME_SIGNING_KEY_FILE'];

export class Shift {
  readonly approvals: Approvals;
  readonly drill: Drill;
  readonly notices: DrillNotices;
  readonly alarms: () => Alarm[];
  readonly holds: () => HoldsStatus | null;

  /** A command passes the path of the console's alarms, since its own board holds only what it saw itself. */
  constructor(station: Station, consoleAlarmsPath: string | null) {
    this.approvals = new Approvals(station);
    this.drill = new Drill(station);
    this.notices = new DrillNotices(station);
    this.alarms = (): Alarm[] => (consoleAlarmsPath ? savedAlarms(consoleAlarmsPath) : station.alarms.board.rows);
    this.holds = (): HoldsStatus | null => station.rosterDesk.holds.status();
    station.resumer.secondOperator = (reason): string | null => this.approvals.spend('resume', reason);
    station.consoleListeners.add((message) => {
      this.approvals.take(message);
      this.notices.take(message);
    });
  }

  tick(): void {
    this.approvals.repeat();
    this.drill.repeat();
    this.notices.review();
  }
}

export function namedOperatorsView({ signIn, env }: Workstation): NamedOperatorsView | null {
  if (!signIn.named.inUse) return null;
  return {
    ...(signIn.named.crew?.policy ?? { idleMinutes: 0, twoOperators: false }),
    members: signIn.named.members.map(({ name, publicKey }) => ({ name, publicKey })),
    signedIn: signIn.current?.name ?? null,
    countersignedBy: signIn.countersignedBy,
    exposedBy: SECRET_VARIABLES.filter((variable) => new Variables(env).text(variable) !== null),
  };
}

export function shiftView(workstation: Workstation, shift: Shift | undefined): ShiftView {
  return {
    named: namedOperatorsView(workstation),
    request: shift?.approvals.request ?? null,
    requestEnded: shift?.approvals.ended ?? null,
    toApprove: shift?.approvals.toApprove ?? [],
    drill: shift?.drill.notice ?? shift?.notices.current ?? null,
    holds: shift?.holds() ?? null,
  };
}
