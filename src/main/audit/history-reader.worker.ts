import { historyPaths } from './paths.ts';
import { gaps } from './read/gaps.ts';
import { histogram } from './read/histogram.ts';
import { attachments, findIncident, incidentDetail, listIncidents } from './read/incidents.ts';
import { facets, record, search } from './read/records.ts';
import { openForReading, type Connection } from './store/database.ts';
import { serve } from './thread.ts';

const queries = { search, record, histogram, facets, gaps, listIncidents, findIncident, incidentDetail, attachments };

export type Reader = {
  [Name in keyof typeof queries]: (input: Parameters<(typeof queries)[Name]>[1]) => ReturnType<(typeof queries)[Name]>;
};

serve((dir) => {
  let open: Connection | undefined;
  const run = (query: (connection: Connection, input: never) => unknown, input: never): unknown => {
    if (!open?.current) {
      open?.database.close();
      open = undefined;
    }
    const connection = (open ??= openForReading(historyPaths(dir).database));
    return connection.transaction('deferred', () => query(connection, input));
  };
  return Object.fromEntries(
    Object.entries(queries).map(([name, query]) => [name, (input: never) => run(query, input)]),
  );
});
