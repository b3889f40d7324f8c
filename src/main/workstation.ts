import { join } from 'node:path';
import type { Environment } from '../shared/variables.ts';
import { openHistory, type History, type HistoryOptions } from './audit/history.ts';
import { alsoLogging } from './diagnostics/from-history.ts';
import type { KeyStore } from './keys/key-store.ts';
import { openKeyStore } from './keys/open-key-store.ts';
import { Credentials, operatorName } from './operator/credentials.ts';
import { Operators } from './operator/operators.ts';
import { SignIn } from './operator/sign-in.ts';

/** What one data folder holds, whichever fleet the console is joined to. */
export interface Workstation {
  dir: string;
  env: Environment;
  /** Whoever is at the desk at this moment, so never keep a copy. */
  readonly operator: string;
  signIn: SignIn;
  keys: KeyStore;
  history: History;
  operators: Operators;
}

export function openWorkstation(
  dir: string,
  env: Environment,
  historyOptions: Omit<HistoryOptions, 'dir' | 'keys' | 'actor'> = {},
): Workstation {
  const signIn: SignIn = new SignIn(dir, operatorName(env), () => history);
  const keys = openKeyStore(dir, env);
  const history = alsoLogging(
    openHistory({
      ...historyOptions,
      dir,
      keys,
      env,
      authorise: (what) => void signIn.require(what),
      get actor(): string {
        return signIn.operator;
      },
    }),
  );
  return {
    dir,
    env,
    get operator(): string {
      return signIn.operator;
    },
    signIn,
    keys,
    history,
    operators: new Operators(join(dir, 'operators.json'), history, signIn),
  };
}

export function credentialsWithoutFleet(workstation: Workstation): Credentials {
  return new Credentials({ ...workstation, settings: { resumeScheme: 'signed-assertion', resumeKeys: [] } });
}

export function recordUnsentStop({ history, operator }: Workstation, why: string): void {
  const summary = `Pressed stop with no fleet; nothing was sent. ${why}`;
  history.record({ kind: 'stop.unsent', severity: 'critical', summary, actor: operator });
}
