import type { ActionArguments, ActionName, ActionResults } from '../shared/contract.ts';

/** An action whose result is `null` returns nothing here. */
type Result<Name extends ActionName> = ActionResults[Name] extends null ? unknown : ActionResults[Name];

export type Handlers<Names extends ActionName = ActionName> = {
  [Name in Names]: (input: ActionArguments<Name>) => Result<Name> | Promise<Result<Name>>;
};
