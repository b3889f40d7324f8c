/** The one page that Electron may show, and the guards that keep it the only one. */
import { app, protocol, session } from 'electron';
import { readPageFiles } from '../web/page-files.ts';

const SCHEME = 'allstop';
export const PAGE_URL = `${SCHEME}://console/`;

/** The one permission granted: copying a public key. It cannot read the clipboard. */
const COPY = 'clipboard-sanitized-write';

export function isPageUrl(url: string): boolean {
  return url.split('#')[0] === PAGE_URL;
}

/** Must run before the app is ready. */
export function preparePage(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
  app.on('web-contents-created', (_event, contents) => {
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
    contents.on('will-attach-webview', (event) => event.preventDefault());
    contents.on('will-frame-navigate', (event) => {
      // A page's own reload comes through here too.
      if (!event.isMainFrame || !isPageUrl(event.url)) event.preventDefault();
    });
  });
}

export function servePage(folder: string): void {
  const files = readPageFiles(folder);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- `handle` first loads all of Node's fetch, a tenth of the launch
  protocol.registerBufferProtocol(SCHEME, ({ url }, respond) => {
    const file = url.startsWith(PAGE_URL) ? files.get(new URL(url).pathname) : undefined;
    respond(file ? { data: file.body, headers: file.headers } : { data: Buffer.alloc(0), statusCode: 404 });
  });
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((_contents, permission, decide) => decide(permission === COPY));
  defaultSession.setPermissionCheckHandler((_contents, permission) => permission === COPY);
  // The page's own policy says the same, but binds only that page.
  const elsewhere = { urls: ['*://*/*', 'ws://*/*', 'wss://*/*', 'file:///*'] };
  defaultSession.webRequest.onBeforeRequest(elsewhere, (_request, decide) => decide({ cancel: true }));
  // The spelling checker would otherwise download its dictionaries.
  defaultSession.setSpellCheckerEnabled(false);
  defaultSession.setSpellCheckerLanguages([]);
}
