import { useEffect, type ReactNode } from 'react';
import { describeFilter } from '../../shared/history-filter.ts';
import { EXPORT_FORMATS, type ExportFormat, type HistoryFilter } from '../../shared/history.ts';
import { countOf } from '../../shared/plain-text.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { Signal, useSignal } from '../state/signal.ts';
import { Choice, Copyable } from '../ui/forms.tsx';
import { Pane } from '../ui/layout.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { Task } from './task.ts';
import { TaskView } from './TaskView.tsx';
import { download, save } from './transfer.ts';

const FORMATS: Record<ExportFormat, [name: string, use: string]> = {
  jsonl: ['JSON Lines', 'For scripts. One record a line, with its raw bytes.'],
  csv: ['CSV', 'For a spreadsheet. No cell runs as a formula.'],
  mcap: ['MCAP', 'For Foxglove and Lichtblick.'],
  html: ['Printable report', 'One HTML file that loads and runs nothing.'],
  bundle: ['Evidence bundle', 'Signed, so that another machine can check it with only the public key.'],
};

const exporting = new Task<'export'>();
const chosenFormat = new Signal<ExportFormat>('html');

function exportRecords(format: ExportFormat, filter: HistoryFilter): void {
  exporting.start(async ({ bytes, job }) => {
    const { id, result } = await job(bridge.exportHistory({ format, filter }));
    const content = await download((offset) => bridge.exportChunk({ job: id, offset }), bytes('Fetching the file'));
    return { ...result, fileName: await save(content, result.fileName, result.mediaType) };
  });
}

function BundleKey(): ReactNode {
  const { value: keys, error } = useQuery(bridge.historyKeys);
  return (
    <>
      <p>Whoever checks the bundle needs this public key. Send it to them by another way.</p>
      <Failure error={error} />
      {keys && <Copyable name="the history's public key" text={keys.publicKey} />}
    </>
  );
}

export function ExportPane({ filter, onClose }: { filter: HistoryFilter; onClose: () => void }): ReactNode {
  const chosen = useSignal(chosenFormat);
  const scope = describeFilter(filter);
  useEffect(() => exporting.reset, [scope, chosen]);
  return (
    <Pane title="Export" onClose={onClose}>
      <p className="wrapped">
        <span className="muted">Covers </span>
        <Text>{scope}</Text>
      </p>
      <fieldset>
        <legend>Format</legend>
        {EXPORT_FORMATS.map((format) => (
          <Choice
            key={format}
            type="radio"
            name="format"
            checked={format === chosen}
            onChange={() => chosenFormat.set(format)}
          >
            {FORMATS[format][0]} <small className="block">{FORMATS[format][1]}</small>
          </Choice>
        ))}
      </fieldset>
      <TaskView task={exporting} action="Export and save" onStart={() => exportRecords(chosen, filter)}>
        {({ records, fileName, warning }) => (
          <>
            <Notice>
              <span className="wrapped">
                <Text>{`Exported ${countOf(records, 'record')} as ${fileName}.`}</Text>
              </span>
            </Notice>
            <Failure error={warning} />
          </>
        )}
      </TaskView>
      {chosen === 'bundle' && <BundleKey />}
    </Pane>
  );
}
