import { serve } from './thread.ts';
import { Writer, type WriterHost } from './write/writer.ts';

serve<WriterHost>((dir, host) => {
  const writer = new Writer(dir, host);
  let previous: Promise<unknown> = Promise.resolve();
  const inTurn =
    <Input extends unknown[]>(method: (...input: Input) => unknown) =>
    (...input: Input): Promise<unknown> => {
      const run = (): unknown => method(...input);
      return (previous = previous.then(run, run));
    };
  return {
    open: inTurn(writer.open.bind(writer)),
    append: inTurn(writer.append.bind(writer)),
    tend: inTurn(writer.tend.bind(writer)),
    rotateKey: inTurn(writer.rotateKey.bind(writer)),
    setAside: inTurn(writer.setAside.bind(writer)),
    noteRestore: inTurn(writer.noteRestore.bind(writer)),
    close: inTurn(writer.close.bind(writer)),
  } satisfies Record<keyof Writer, unknown>;
});
