import { parentPort } from 'node:worker_threads';
import { ignoredAmong, screen, screenTexts, survey } from './survey.ts';

const jobs = { survey, screen, screenTexts, ignoredAmong };
export type Jobs = typeof jobs;

parentPort?.on('message', ([name, args]: [keyof Jobs, never[]]) => {
  parentPort?.postMessage((jobs[name] as (...given: never[]) => unknown)(...args));
});
