/**
 * A Linux desktop of the test's own: an X server, a window manager and a session bus. On the bus it plays the shell's
 * tray, notification and power services, and so sees the console from the other side.
 */
import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import dbus, { type Message, type MessageBus } from 'dbus-native';
import { endProcess } from './hosts.ts';

const NOTIFICATIONS = { name: 'org.freedesktop.Notifications', path: '/org/freedesktop/Notifications' };
const WATCHER = { name: 'org.kde.StatusNotifierWatcher', path: '/StatusNotifierWatcher' };
const POWER = { name: 'org.freedesktop.PowerManagement', path: '/org/freedesktop/PowerManagement/Inhibit' };

/** With no service folders, so that nothing of the machine's own desktop is started on it. */
const busConfig = (socket: string) => `<busconfig>
  <type>session</type><listen>unix:path=${socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`;

type MenuNode = [id: number, properties: { label?: string }, children: MenuNode[]];

export class DesktopShell {
  /** What a program needs in order to run on this desktop. */
  readonly env: Record<string, string> = { WAYLAND_DISPLAY: '', XDG_SESSION_TYPE: 'x11', XDG_CURRENT_DESKTOP: 'KDE' };
  /** Those on screen now. */
  readonly notifications = new Map<number, { title: string; body: string }>();
  readonly wakeLocks = new Set<number>();
  /** While set, the notification service takes calls and answers none, as a hung one does. */
  hung = false;
  unanswered = 0;
  readonly #processes: ChildProcess[] = [];
  #bus!: MessageBus;
  #tray: { destination: string; path: string } | undefined;
  #lastId = 0;

  async open(folder: string) {
    this.env.XDG_CONFIG_HOME = join(folder, 'config');
    const display = await this.#firstLine('Xvfb', '-displayfd', '1', '-noreset', '-screen', '0', '1920x1200x24');
    this.env.DISPLAY = `:${display}`;
    this.#start('openbox', '--sm-disable');
    const config = join(folder, 'bus.xml');
    writeFileSync(config, busConfig(join(folder, 'bus')));
    const busAddress = await this.#firstLine('dbus-daemon', '--config-file', config, '--print-address');
    this.env.DBUS_SESSION_BUS_ADDRESS = busAddress;
    this.#bus = dbus.sessionBus({ busAddress, timeout: 30_000 });
    await Promise.all([this.#serveTray(), this.#serveNotifications(), this.#servePower()]);
    await expect(() => this.xdotool('get_num_desktops')).toPass();
  }

  async close() {
    await this.#bus?.close();
    for (const child of this.#processes.reverse()) await endProcess(child);
  }

  /** Real input, as the X server sees it. */
  async xdotool(...args: (string | number)[]) {
    const options = { env: { ...process.env, ...this.env } };
    return (await promisify(execFile)('xdotool', args.map(String), options)).stdout.trim();
  }

  async trayMenu() {
    return (await this.#menuItems()).flatMap(([, { label }]) => (label ? [label.replace(/_(.)/g, '$1')] : []));
  }

  /** The menu is rebuilt as the fleet changes, and an item of the old one is refused. */
  async clickInTray(text: string) {
    await expect(async () => {
      const [id] = (await this.#menuItems()).find(([, { label }]) => label?.replace('_', '') === text)!;
      await this.#callMenu('Event', 'isvu', [id, 'clicked', new dbus.Variant('i', 0), 0]);
    }).toPass({ timeout: 30_000 });
  }

  titles() {
    return [...this.notifications.values()].map(({ title }) => title);
  }

  clickNotification() {
    const id = [...this.notifications.keys()].at(-1) ?? 0;
    this.#bus.sendSignal(NOTIFICATIONS.path, NOTIFICATIONS.name, 'ActionInvoked', 'us', [id, 'default']);
  }

  #start(program: string, ...args: string[]) {
    const child = spawn(program, args, { env: { ...process.env, ...this.env }, stdio: ['ignore', 'pipe', 'ignore'] });
    this.#processes.push(child);
    return child;
  }

  async #firstLine(program: string, ...args: string[]): Promise<string> {
    return (await once(createInterface(this.#start(program, ...args).stdout), 'line'))[0];
  }

  async #callMenu(member: string, signature: string, body: unknown[]) {
    const get = { interface: 'org.freedesktop.DBus.Properties', member: 'Get', signature: 'ss' };
    const menu = await this.#bus.invoke({ ...this.#tray, ...get, body: ['org.kde.StatusNotifierItem', 'Menu'] });
    const call = { path: dbus.toPlain<string>(menu), interface: 'com.canonical.dbusmenu', member, signature, body };
    return this.#bus.invoke({ ...this.#tray, ...call });
  }

  async #menuItems() {
    if (!this.#tray) return [];
    const [, root] = dbus.toPlain<[number, MenuNode]>(await this.#callMenu('GetLayout', 'iias', [0, -1, []]));
    return root[2];
  }

  async #serveTray() {
    const register = ({ service }: { service: string }, { sender }: Message) => {
      this.#tray = { destination: sender!, path: service.startsWith('/') ? service : '/StatusNotifierItem' };
    };
    const watcher = dbus.defineInterface({
      name: WATCHER.name,
      methods: { RegisterStatusNotifierItem: { in: { service: 's' }, handler: register } },
      properties: { IsStatusNotifierHostRegistered: { type: 'b', access: 'read', value: true } },
    });
    await this.#bus.export(WATCHER.path, watcher);
    await this.#bus.ownName(WATCHER.name);
  }

  async #serveNotifications() {
    const notify = ({ replaces, title, body }: { replaces: number; title: string; body: string }) => {
      if (this.hung) return new Promise(() => this.unanswered++);
      const id = replaces || ++this.#lastId;
      this.notifications.set(id, { title, body });
      return id;
    };
    const service = dbus.defineInterface({
      name: NOTIFICATIONS.name,
      methods: {
        Notify: {
          in: { app: 's', replaces: 'u', icon: 's', title: 's', body: 's', actions: 'as', hints: 'a{sv}', ms: 'i' },
          out: { id: 'u' },
          handler: notify,
        },
        GetCapabilities: { out: { capabilities: 'as' }, handler: () => ['actions', 'body'] },
        GetServerInformation: {
          out: { name: 's', vendor: 's', version: 's', spec: 's' },
          handler: () => ({ name: 'test', vendor: 'test', version: '1', spec: '1.2' }),
        },
        CloseNotification: { in: { id: 'u' }, handler: ({ id }) => void this.notifications.delete(id) },
      },
    });
    await this.#bus.export(NOTIFICATIONS.path, service);
    await this.#bus.ownName(NOTIFICATIONS.name);
  }

  async #servePower() {
    const inhibit = ({ reason }: { reason: string }) => {
      this.#lastId++;
      // Chromium takes one of its own while an alarm sounds.
      if (reason !== 'Playing audio') this.wakeLocks.add(this.#lastId);
      return this.#lastId;
    };
    const service = dbus.defineInterface({
      name: `${POWER.name}.Inhibit`,
      methods: {
        Inhibit: { in: { app: 's', reason: 's' }, out: { cookie: 'u' }, handler: inhibit },
        UnInhibit: { in: { cookie: 'u' }, handler: ({ cookie }) => void this.wakeLocks.delete(cookie) },
      },
    });
    await this.#bus.export(POWER.path, service);
    await this.#bus.ownName(POWER.name);
  }
}
