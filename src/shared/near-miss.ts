/** What a screen can ask about near misses and incident reviews. */
import { z } from 'zod';
import type { HistoryJob } from './history-jobs.ts';
import { ACTION_STATES, type Incident } from './history-views.ts';

export const MAX_AGO_MS = 86_400_000;

const incident = z.string().min(1).max(300);
const words = z.string().trim().min(1, 'Write something first.').max(1500, 'Write at most 1,500 characters.');

export const nearMissActions = {
  /** Sends nothing to the fleet. `agoMs` says when it happened, so that a screen's own clock plays no part. */
  markIncident: z.strictObject({
    title: words,
    agoMs: z.number().min(0).max(MAX_AGO_MS).default(0),
  }),
  setIncidentCause: z.strictObject({ incident, text: words }),
  addIncidentAction: z.strictObject({ incident, text: words }),
  changeIncidentAction: z.strictObject({
    incident,
    number: z.number('An action is given by its number.').int().positive(),
    text: words.optional(),
    state: z.enum(ACTION_STATES).optional(),
  }),
  /** `revision` is that of the review on screen. Nobody signs for a change that they have not seen. */
  signOffIncident: z.strictObject({ incident, revision: z.number().int().min(0) }),
  mergeBundle: z.strictObject({
    incident,
    upload: z.string().min(1).max(300),
    publicKey: z.string().trim().max(100).default(''),
    /** Merges in spite of doubts, and marks every entry. It never admits a bundle that has been altered. */
    anyway: z.boolean().default(false),
  }),
};

export interface NearMissResults {
  markIncident: Incident;
  setIncidentCause: null;
  addIncidentAction: null;
  changeIncidentAction: null;
  signOffIncident: null;
  /** Returns as soon as the job has started. */
  mergeBundle: HistoryJob;
}
