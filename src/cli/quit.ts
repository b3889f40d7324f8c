/** Aborts when the user or the system asks this process to end. The handlers stay, as one Ctrl+C can arrive twice. */
export function quitSignal(): AbortSignal {
  const quit = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => quit.abort());
  return quit.signal;
}
