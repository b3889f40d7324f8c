import { Refusal } from './refusal.ts';

export type Environment = Record<string, string | undefined>;

/** Reads environment variables. A bad value is a `Refusal` that names the variable; an empty one counts as unset. */
export class Variables {
  readonly problems: string[] = [];
  readonly #env: Environment;

  constructor(env: Environment) {
    this.#env = env;
  }

  text(name: string): string | null {
    const value = this.#env[name]?.trim() ?? '';
    return value === '' ? null : value;
  }

  /** What to call a setting in a message, depending on where its value came from. */
  nameOr(name: string, profileField: string): string {
    return this.text(name) === null ? profileField : name;
  }

  list(name: string): string[] {
    return (this.text(name) ?? '')
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | null {
    const value = this.text(name);
    if (value === null) return null;
    const choice = choices.find((candidate) => candidate === value.toLowerCase());
    if (choice === undefined) throw new Refusal(`${name} is "${value}", but must be one of: ${choices.join(', ')}.`);
    return choice;
  }

  flag(name: string): boolean {
    const yes = ['1', 'true', 'yes', 'on'];
    return yes.includes(this.choice(name, [...yes, '0', 'false', 'no', 'off']) ?? '');
  }

  /** As strict as strands-robots is about consent: "on" is not one. Anything unclear is noted and counts as no. */
  consent(name: string): boolean {
    const yes = ['1', 'true', 'yes'];
    return yes.includes(this.orDefault(() => this.choice(name, [...yes, '0', 'false', 'no', 'off']), null) ?? '');
  }

  number(name: string, { min, max, whole }: { min: number; max: number; whole: boolean }): number | null {
    const text = this.text(name);
    if (text === null) return null;
    const value = Number(text);
    if (value >= min && value <= max && (!whole || Number.isInteger(value))) return value;
    throw new Refusal(`${name} is "${text}", but must be a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`);
  }

  /** For a value that a link does not depend on: a bad one is noted in `problems` and does not end the reading. */
  orDefault<Value>(read: () => Value, standard: Value): Value {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.problems.push(error.message);
      return standard;
    }
  }
}
