import { Refusal } from '../../shared/refusal.ts';
import type { shiftActions } from '../../shared/shift.ts';
import type { Handlers } from '../handlers.ts';
import * as crew from '../operator/crew-changes.ts';
import type { Session } from '../session.ts';
import { addShiftNote, handOver, readHandover } from './handover.ts';
import type { Shift } from './shift.ts';

export function shiftHandlers(session: Session): Handlers<keyof typeof shiftActions> {
  const { workstation } = session;
  const { signIn } = workstation;
  const shift = (): Shift => session.requireStation().shift;
  return {
    async signIn({ name, passphrase }): Promise<void> {
      await signIn.signIn(name, passphrase);
      await crew.removeUnwrappedCopies(workstation);
    },
    signOut: () => signIn.signOut(),
    stayActive: () => signIn.stayActive(),
    countersign: ({ name, passphrase }) => signIn.countersign(name, passphrase),
    async addOperator({ name, passphrase }): Promise<{ publicKey: string }> {
      if (session.isDemo) throw new Refusal(crew.NOT_IN_DEMO);
      return { publicKey: await crew.addOperator(workstation, name, passphrase) };
    },
    async removeOperator({ name }): Promise<void> {
      await crew.removeOperator(workstation, name);
      await session.station?.credentials.reload();
    },
    changePassphrase: ({ old, passphrase }) => crew.changePassphrase(workstation, old, passphrase),
    setShiftPolicy: (changes) => crew.setPolicy(workstation, changes),

    requestApproval: (input) => shift().approvals.ask(input),
    withdrawRequest: () => shift().approvals.withdraw(),
    approveHere: (input) => shift().approvals.approveHere(input),
    approveRequest: ({ id }) => shift().approvals.approve(id),

    checkDrill: () => shift().drill.check(),
    runDrill: (input) => shift().drill.run(input),
    cancelDrill: () => shift().drill.interrupt(`${workstation.operator} called it off`),
    latestDrill: () => shift().drill.latest,

    handover: () => readHandover(session.requireStation()),
    addShiftNote: ({ text }) => addShiftNote(session.requireStation(), text),
    handOver: (input) => handOver(session.requireStation(), input),
  };
}
