/** The console's part in a playback: it hands an incident's pieces to a screen, a chunk at a time. */
import { parseArgs } from 'node:util';
import { withHistory } from './audit-workload.ts';

const { values } = parseArgs({ options: { 'data-dir': { type: 'string' }, incident: { type: 'string' } } });
const { 'data-dir': dir = '', incident = '' } = values;

await withHistory(dir, async ({ actions }) => {
  let bytes = 0;
  for (const { name } of (await actions.incidentDetail({ incident })).attachments) {
    for (let offset: number | null = 0; offset !== null;) {
      const { base64, next } = await actions.attachmentChunk({ incident, name, offset });
      bytes += Buffer.byteLength(base64, 'base64');
      offset = next;
    }
  }
  console.log(`Sent ${bytes} bytes`);
});
