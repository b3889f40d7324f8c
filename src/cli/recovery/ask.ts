/** Asking an agent from the command line. */
import { describeIssues } from '../../main/json-file.ts';
import type { Recovery } from '../../main/recovery/recovery.ts';
import { PROBLEMS, RecoveryError, recoveryActions } from '../../shared/recovery.ts';
import type { RequestArguments, RequestName, RequestResult } from '../../shared/recovery.ts';
import type { CommonOptions } from '../context.ts';
import { withStation, withWorkstation } from '../fleet/join.ts';
import { settingsFor } from '../fleet/settings.ts';
import { printLines, UsageError, type Outcome } from '../output.ts';
import { signIn } from '../shift/sign-in.ts';

const FIND_OUT_MS = 30_000;

export interface Request<Name extends RequestName> {
  peer: string;
  name: Name;
  args: RequestArguments<Name>;
}

/** Checks a request before anything is opened. */
export function request<Name extends RequestName>(name: Name, peer: string | undefined, args: object): Request<Name> {
  const parsed = recoveryActions[name].safeParse({ peer, args });
  if (!parsed.success) throw new UsageError(describeIssues(parsed.error));
  return { name, ...(parsed.data as Omit<Request<Name>, 'name'>) };
}

/** Throws a `RecoveryError` if the request fails. */
export type Ask = <Name extends RequestName>(request: Request<Name>) => Promise<RequestResult<Name>>;

export function withAgents(
  options: CommonOptions,
  work: (ask: Ask, recovery: Recovery) => Promise<Outcome | number>,
  { signs = true } = {},
): Promise<Outcome | number> {
  const resolved = settingsFor(options);
  if (resolved.problems.length > 0) throw new UsageError(resolved.problems.join(' '));
  return withWorkstation(options, (workstation) =>
    withStation(workstation, resolved, async ({ recovery }) => {
      if (signs) await signIn(workstation);
      const ask: Ask = async ({ peer, name, args }) => {
        const outcome = await recovery.ask(peer, name, args, {
          waitMs: FIND_OUT_MS,
          onDoubt: () => printLines([`No reply from ${peer}. The outcome is unknown; finding out…`], process.stderr),
        });
        if (!outcome.ok) throw new RecoveryError(outcome.code, outcome.message);
        return outcome.value;
      };
      try {
        return await work(ask, recovery);
      } catch (error) {
        if (!(error instanceof RecoveryError)) throw error;
        const text = `${PROBLEMS[error.code]}: ${error.message}`;
        printLines([text], process.stderr);
        return { value: { error: text, code: error.code }, lines: [], failed: true };
      }
    }),
  );
}
