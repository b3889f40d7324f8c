import { z } from 'zod';
import { HOTKEYS, type DesktopPreferences, type DesktopRequest } from '../../shared/desktop.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readJsonFile } from '../json-file.ts';

const changesSchema = z
  .object({ hotkey: z.enum(HOTKEYS).nullable(), stopWindow: z.boolean(), notifications: z.boolean() })
  .partial();

export const requestSchema: z.ZodType<DesktopRequest> = z.union([
  z.strictObject({ do: z.literal('prefer'), changes: changesSchema }),
  z.strictObject({ do: z.literal('start-at-login'), on: z.boolean() }),
  z.strictObject({ do: z.enum(['test-hotkey', 'show-console', 'quit', 'stay']) }),
]);

const DEFAULTS: DesktopPreferences = { hotkey: HOTKEYS[0], stopWindow: false, notifications: true };

/** A damaged file must not keep the console from opening, so it is reported and the defaults serve. */
export function readPreferences(path: string): DesktopPreferences {
  try {
    return { ...DEFAULTS, ...readJsonFile(path, changesSchema) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(error.message);
    return DEFAULTS;
  }
}
