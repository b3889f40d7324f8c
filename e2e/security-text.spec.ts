/** Markup, terminal escapes and right-to-left marks, put in every field that a stranger or an operator can fill. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from '@playwright/test';
import { CLI, freeEndpoint, spawnAgent } from '../src/cli/agent/test-desk.ts';
import { makeHold, HOLDS_KEY } from '../src/mesh/holds/wire.ts';
import { consoleKey, ESTOP_KEY, peerKey } from '../src/mesh/keys.ts';
import { printedBy } from '../test-support/built-command.ts';
import { actionsOn } from '../test-support/page-actions.ts';
import { LOOPBACK_MESH, scriptedPeer } from '../test-support/scripted-peer.ts';
import { expect, test } from './support/fixture.ts';
import { launchChromium } from './support/hosts.ts';
import { consoleStatus, openScreen, peerRow, stopBanner, stopControl } from './support/screens.ts';

/** The name says which field it was, wherever it turns up. */
const odd = (name: string) => `${name}<img src=x>\u001b[2J\u009b2J\u202e`;
/** For fields that refuse control characters. */
const oddLine = (name: string) => `${name}<img src=x>\u202e`;
const PASSPHRASE = 'only for this test';
const OBEYED = /[^\P{Cc}\n\t]|\p{Bidi_Control}/u;

const namesIn = (text: string) => [...text.matchAll(/([A-Z]+)<img src=x>/g)].map(([, name]) => name);
const obeyedLines = (text: string) => text.split(/\r?\n/).filter((line) => OBEYED.test(line));

/** From now on, notes all that the page shows, however briefly, and whatever in it is more than text. */
async function watch(page: Page) {
  const watcher = await page.evaluateHandle((source) => {
    const [obeyed, shown, faults] = [new RegExp(source, 'u'), new Set<string>(), new Set<string>()];
    const look = () => {
      for (const element of document.querySelectorAll('*')) {
        const own = [...element.childNodes].flatMap((node) => (node instanceof Text ? node.data : []));
        const labels = ['title', 'aria-label', 'placeholder', 'alt'].map((name) => element.getAttribute(name) ?? '');
        const texts = [...(element instanceof HTMLTextAreaElement ? [] : own), ...labels];
        for (const text of texts) if (text.includes('<img')) shown.add(text);
        if (element.matches('img[src=x]') || texts.some((text) => obeyed.test(text)))
          faults.add(JSON.stringify(element.outerHTML.slice(0, 300)));
      }
    };
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    new MutationObserver(look).observe(document, everything);
    look();
    return { shown, faults };
  }, OBEYED.source);
  const names = async () => namesIn(await watcher.evaluate(({ shown }) => [...shown].join(' ')));
  return {
    faults: () => watcher.evaluate(({ faults }) => [...faults]),
    /** Waits until these fields have been shown as text, and starts afresh for the next screen. */
    async shows(...wanted: string[]) {
      await expect
        .poll(async () => (await page.evaluate(() => document.body.toggleAttribute('data-look')), names()))
        .toEqual(expect.arrayContaining(wanted));
      await watcher.evaluate(({ shown }) => shown.clear());
    },
  };
}

function oddPeer() {
  const hold = makeHold({ kind: 'peer', name: 'arm-1' }, odd('OWNER'), odd('HOLD'), null);
  return scriptedPeer({
    id: 'arm-1',
    authority: () => ({ scheme: 'signed-assertion', keys: [] }),
    perform: (action) => ({ result: action === 'stop' ? { ok: false, error: odd('ERROR') } : { status: 'idle' } }),
    presence: {
      ...{ robot_type: odd('TYPE'), hostname: odd('HOST'), instruction: odd('TASK'), hw: odd('HARDWARE') },
      ...{ tool_name: odd('TOOL'), topics: [odd('TOPIC')], cameras: [odd('CAMERA')] },
    },
    beat(put) {
      const t = Date.now() / 1000;
      put(peerKey('arm-1', 'state'), { t, joints: { [odd('JOINT')]: 0 }, degraded: { [odd('PROBE')]: true } });
      put(peerKey('arm-1', 'health'), { t, temps: { [odd('SENSOR')]: 40 } });
      put(peerKey(odd('ID'), 'presence'), { robot_id: odd('ID'), timestamp: t });
      const other = {
        robot_type: 'console',
        hostname: odd('DESK'),
        allstop: { operator: odd('OPERATOR'), key: `${'A'.repeat(42)}E=` },
      };
      put(peerKey('other-console', 'presence'), { robot_id: 'other-console', timestamp: t, ...other });
      put(HOLDS_KEY, { from: 'other-console', role: 'console', type: 'hold', hold, peers: ['arm-1'] });
      const said = { id: 'a', by: odd('DRILL'), startsInMs: 60_000, stopId: null, state: 'on' };
      put(consoleKey('drill'), { said, at: Date.now() });
    },
  });
}

/** Its run takes a checkpoint, writes a file and prints, all in odd words. */
function oddAgent(root: string, key: string, endpoint: string) {
  mkdirSync(join(root, 'home', 'workspace'), { recursive: true });
  writeFileSync(join(root, 'home', 'workspace', 'limits.yaml'), 'speed: 1\n');
  const work = `cd workspace
    "$0" "$CLI" checkpoint --session one --title "$TITLE" --tool "$EDITOR" -- "$FILE"
    printf '%s\\n' "$DIFF" > "$FILE"; printf '%s\\n' "$OUTPUT"; exec sleep 300`;
  const words = Object.fromEntries(['TITLE', 'EDITOR', 'FILE', 'DIFF', 'OUTPUT'].map((name) => [name, odd(name)]));
  const folders = ['data-dir', 'home', 'sessions'].map((flag) => `--${flag}=${join(root, flag)}`);
  const flags = ['--id=coder', `--admin=${key}`, `--task=${odd('JOB')}`, '--interval=1', '--start', ...folders];
  const env = { ...process.env, ...LOOPBACK_MESH, ...words, CLI, ZENOH_LISTEN: endpoint };
  return spawnAgent([...flags, '--', 'sh', '-c', work, process.execPath], env);
}

test(
  'odd text stays text on screen, in the terminal and in reports',
  { tag: '@electron' },
  async ({ launch, dataDir: root }) => {
    test.slow();
    const dataDir = join(root, 'console');
    const [peer, agentAt] = [await oddPeer(), await freeEndpoint()];
    const env = { ...LOOPBACK_MESH, ZENOH_CONNECT: `${peer.endpoint},${agentAt}` };
    const agent = oddAgent(root, /[\w-]{43}=/.exec(await printedBy(dataDir, {}, ['key']))![0], agentAt);
    try {
      await expect.poll(agent.printed, { timeout: 60_000 }).toContain('Running as pid');
      const { page, app } = await launch({ dataDir, env: { ...env, ALLSTOP_OPERATOR: odd('ME') } });
      const screen = await watch(page);
      const { act, attempt } = actionsOn(page);
      const main = page.getByRole('main');

      await test.step('on screen', async () => {
        await act('connectFleet', { name: odd('FLEET') });
        await page.evaluate(() => window.allstopDesktop!.request({ do: 'prefer', changes: { stopWindow: true } }));
        await expect.poll(() => app!.windows().length).toBe(2);
        const small = app!.windows().find((other) => other !== page)!;
        await expect(small.getByRole('button').first()).toBeVisible();
        const smallScreen = await watch(small);
        // The peer whose id is odd is never admitted.
        await expect(consoleStatus(page)).toContainText('2 live');
        const entry = { label: oddLine('LABEL'), location: oddLine('PLACE'), groups: [oddLine('GROUP')] };
        await act('changeRoster', { id: 'arm-1', ...entry });
        await act('placeHold', { target: { kind: 'group', name: oddLine('GROUP') }, reason: odd('REASON') });
        await act('enrolOperator', { name: odd('ENROLLED'), publicKey: `${'B'.repeat(42)}E=` });
        await act('addShiftNote', { text: odd('NOTE') });
        mkdirSync(join(root, odd('BACKUPS')));
        await act('setUpBackups', { folder: join(root, odd('BACKUPS')), passphrase: PASSPHRASE });

        await openScreen(page, 'Fleet');
        await peerRow(page, 'coder').waitFor();
        await screen.shows('FLEET', 'TASK', 'JOB', 'LABEL');
        await main.getByRole('rowheader', { name: /arm-1/ }).click();
        await screen.shows(
          'TYPE',
          'HOST',
          'HARDWARE',
          'TOOL',
          'TOPIC',
          'CAMERA',
          'JOINT',
          'SENSOR',
          'PROBE',
          'HOLD',
          'OWNER',
          'REASON',
        );
        await main.getByRole('button', { name: /^Roster/ }).click();
        await screen.shows('LABEL', 'PLACE', 'GROUP');

        await openScreen(page, 'Recovery');
        await main.getByRole('group', { name: 'Agents' }).getByRole('button', { name: 'coder' }).click();
        await page.getByRole('tab', { name: 'Run' }).click();
        await screen.shows('OUTPUT');
        await page.getByRole('tab', { name: 'Versions' }).click();
        await screen.shows('FILE', 'DIFF');
        await page.getByRole('tab', { name: 'Sessions' }).click();
        await main.getByRole('button', { name: 'TITLE' }).click();
        await main.getByRole('button', { name: 'EDITOR' }).click();
        await screen.shows('TITLE', 'EDITOR', 'FILE', 'DIFF');

        await stopControl(page).click();
        await expect(stopBanner(page)).toContainText(/hardware stop/);
        peer.put(ESTOP_KEY, { peer_id: odd('ISSUER'), t: Date.now() / 1000, reason: odd('WHY') });
        peer.put(peerKey('arm-1', 'safety/event'), {
          peer_id: 'arm-1',
          type: odd('EVENT'),
          payload: { issuer: odd('WHO') },
        });
        await openScreen(page, 'Fleet');
        await screen.shows('ERROR');
        await openScreen(page, 'Alarms');
        for (const alarm of await main.getByRole('list', { name: 'Alarms' }).getByRole('button').all())
          await alarm.click();
        await openScreen(page, 'Readiness');
        await screen.shows('PROBE', 'OPERATOR');
        await openScreen(page, 'Resume');
        await screen.shows('ME');

        const [{ id: incident }] = await act('listIncidents', {});
        await act('addIncidentNote', { incident, text: odd('REMARK') });
        await openScreen(page, 'Incidents');
        await main.getByRole('row').last().getByRole('button').first().click();
        await screen.shows('REMARK');

        // A named operator's name refuses all that is invisible.
        const name = 'NAME<img src=x>';
        expect(await attempt('addOperator', { name: oddLine('NAME'), passphrase: PASSPHRASE })).toMatchObject({
          ok: false,
        });
        await act('addOperator', { name, passphrase: PASSPHRASE });
        await act('addOperator', { name: 'NEXT<img src=x>', passphrase: PASSPHRASE });
        await openScreen(page, 'Shift');
        await screen.shows('NAME', 'NOTE', 'REASON');
        const { items } = await act('handover');
        await act('handOver', {
          to: 'NEXT<img src=x>',
          passphrase: PASSPHRASE,
          note: odd('HANDOVER'),
          shown: items.map(({ id }) => id),
        });
        await openScreen(page, 'Settings');
        await screen.shows('ENROLLED', 'BACKUPS', 'DESK');
        await openScreen(page, 'Shift');
        await screen.shows('NEXT');
        await openScreen(page, 'History');
        await page.getByRole('searchbox').first().fill('dropped');
        await main.getByText('Dropped a message').first().click();
        await screen.shows('ID');
        await smallScreen.shows('FLEET');
        expect.soft([...(await screen.faults()), ...(await smallScreen.faults())]).toEqual([]);
      });

      /** A command listens only briefly, so on a busy machine it may need another go to hear everybody. */
      const printed = async (words: string, ...wanted: string[]) => {
        let text = '';
        await expect(async () => {
          const named = { ...env, ALLSTOP_OPERATOR: 'NAME<img src=x>' };
          text += await printedBy(dataDir, named, words.split(' '), PASSPHRASE);
          expect(namesIn(text), text).toEqual(expect.arrayContaining(wanted));
        }).toPass({ timeout: 60_000 });
        expect.soft(obeyedLines(text), words).toEqual([]);
        return text;
      };

      await test.step('in the terminal', async () => {
        await Promise.all([
          printed('peers', 'FLEET', 'TYPE', 'HOST', 'TASK'),
          printed('stop --json --wait 2', 'ERROR', 'TASK'),
          printed('roster', 'LABEL', 'PLACE', 'GROUP'),
          printed('holds', 'HOLD', 'OWNER', 'REASON'),
        ]);
        await printed('shift', 'REASON');
        await printed('backup', 'BACKUPS');
        await printed('output coder', 'OUTPUT');
        let revision: string | undefined;
        await expect
          .poll(async () => (revision = /"([0-9a-f]{40})"/.exec(await printed('versions coder --json'))?.[1]), {
            timeout: 60_000,
          })
          .toBeDefined();
        await printed(`diff coder ${revision}`, 'FILE', 'DIFF');
        await printed('rewind coder one 0 --preview', 'FILE', 'DIFF');
        await printed('audit search --limit 1000', 'ID', 'ME', 'NOTE', 'HANDOVER', 'ENROLLED');
        await printed('audit incident last', 'REMARK');
        expect(obeyedLines(agent.printed())).toEqual([]);
      });

      await test.step('in reports', async () => {
        const report = (format: string) => join(root, `report.${format}`);
        for (const format of ['html', 'csv', 'jsonl', 'bundle']) {
          await printed(`audit export --format ${format} --out ${report(format)}`);
          expect.soft(obeyedLines(readFileSync(report(format), 'utf8')).slice(0, 3), format).toEqual([]);
        }
        expect(
          readFileSync(report('jsonl'), 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line).summary),
        ).toContain(odd('REMARK'));
        expect(obeyedLines((await act('supportBundle')).text)).toEqual([]);
        const browser = await launchChromium();
        const tab = await browser.newPage();
        await tab.goto(pathToFileURL(report('html')).href);
        const paper = await watch(tab);
        await paper.shows('ID', 'ME', 'REMARK', 'REASON', 'NOTE', 'ERROR');
        expect(await paper.faults()).toEqual([]);
        await browser.close();
      });
    } finally {
      await Promise.all([agent.end(), peer.close()]);
    }
  },
);
