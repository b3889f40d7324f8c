import type { FileHandle } from 'node:fs/promises';
import { McapWriter } from '@mcap/core';
import { describeFilter } from '../../../shared/history-filter.ts';
import { labelled, type ExportSource } from './source.ts';
import { withTime } from './tables.ts';

const LOG_LEVELS = { info: 2, warning: 3, critical: 4 };
const [text, integer] = [{ type: 'string' }, { type: 'integer' }];

/** Viewers know this one by its name, and show it in their Log panel. */
const LOG_FIELDS = {
  timestamp: { type: 'object', title: 'time', properties: { sec: integer, nsec: integer } },
  level: integer,
  message: text,
  name: text,
  file: text,
  line: integer,
};
const RECORD_FIELDS = {
  seq: integer,
  at: { type: 'number' },
  detail: { type: 'object' },
  ...Object.fromEntries(
    'time kind severity peer actor incident summary wireId rawBase64 mac drill'.split(' ').map((name) => [name, text]),
  ),
};

const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

export async function writeMcap(source: ExportSource, file: FileHandle): Promise<void> {
  let position = 0n;
  const writer = new McapWriter({
    writable: {
      position: () => position,
      async write(bytes) {
        await file.writeFile(bytes);
        position += BigInt(bytes.length);
      },
    },
  });
  async function channel(topic: string, name: string, properties: object): Promise<number> {
    const schemaId = await writer.registerSchema({
      name,
      encoding: 'jsonschema',
      data: json({ type: 'object', properties }),
    });
    return writer.registerChannel({ topic, schemaId, messageEncoding: 'json', metadata: new Map() });
  }

  await writer.start({ profile: '', library: 'allstop' });
  const metadata = new Map(Object.entries({ filter: describeFilter(source.filter), exportedBy: source.actor }));
  await writer.addMetadata({ name: 'allstop', metadata });
  const records = await channel('/allstop/records', 'allstop.Record', RECORD_FIELDS);
  const log = await channel('/allstop/log', 'foxglove.Log', LOG_FIELDS);
  for (const page of source.pages) {
    for (const record of page) {
      const logTime = BigInt(record.at) * 1_000_000n;
      const stamp = { sequence: record.seq % 2 ** 32, logTime, publishTime: logTime };
      await writer.addMessage({ ...stamp, channelId: records, data: json(withTime(record)) });
      const line = {
        timestamp: { sec: Math.floor(record.at / 1000), nsec: (record.at % 1000) * 1e6 },
        level: LOG_LEVELS[record.severity],
        message: labelled(record),
        name: record.peer ?? record.actor ?? 'console',
        file: record.kind,
        line: record.seq,
      };
      await writer.addMessage({ ...stamp, channelId: log, data: json(line) });
      const attachment = await source.attachmentOf(record);
      if (!attachment) continue;
      const { name, mediaType, content: data } = attachment;
      await writer.addAttachment({ name, mediaType, data, logTime, createTime: logTime });
    }
  }
  await writer.end();
}
