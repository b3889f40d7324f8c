import type { z } from 'zod';
import { describeIssues } from '../main/json-file.ts';
import { UsageError } from './output.ts';

/** Holds a command's input to the same rules as the screen's. */
export function parse<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw new UsageError(describeIssues(parsed.error));
  return parsed.data;
}
