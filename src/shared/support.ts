/** What a screen can ask about diagnostics. */
import { z } from 'zod';

export const supportActions = {
  supportBundle: z.undefined(),
  /** A part of the screen could not be drawn. */
  logScreenFault: z.strictObject({ text: z.string().max(4000) }),
};

export interface SupportResults {
  supportBundle: { fileName: string; text: string };
  logScreenFault: null;
}
