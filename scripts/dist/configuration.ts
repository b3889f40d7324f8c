/** What electron-builder is told. */
import { join } from 'node:path';
import type { Configuration } from 'electron-builder';
import { ROOT } from '../setup/shell.mjs';
import { FILES } from './stage.ts';

/** Every one is required here, so that none is left to a default by accident. */
const FUSES: Required<NonNullable<Configuration['electronFuses']>> = {
  runAsNode: false,
  enableNodeOptionsEnvironmentVariable: false,
  enableNodeCliInspectArguments: false,
  grantFileProtocolExtraPrivileges: false,
  enableCookieEncryption: true,
  onlyLoadAppFromAsar: true,
  enableEmbeddedAsarIntegrityValidation: true,
  loadBrowserProcessSpecificV8Snapshot: false,
  // Setting a fuse breaks the signature without which Apple's processors run nothing.
  resetAdHocDarwinSignature: true,
};

/** A deb must name a home page. Outside the release workflow, the only one known is the README that it installs. */
function homepage(): string {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env;
  return server && repository ? `${server}/${repository}` : 'file:///opt/Allstop/resources/README.md';
}

export const DEB = {
  packageCategory: 'utils',
  depends: ['libasound2', 'libgbm1', 'libgtk-3-0', 'libnss3', 'xdg-utils'],
  recommends: ['git'],
  fpm: [`${join(FILES, 'allstop-deb')}=/usr/bin/allstop`],
} satisfies Configuration['deb'];

export function configuration(staged: string, output: string): Configuration {
  const icon = join(ROOT, 'src', 'renderer', 'icon.svg');
  return {
    appId: 'app.allstop.console',
    copyright: 'The Allstop contributors',
    extraMetadata: { homepage: homepage(), author: { name: 'The Allstop contributors' } },
    artifactName: 'allstop-${version}-${os}-${arch}.${ext}',
    directories: { output, buildResources: FILES },
    // The staged packages are complete, and their binaries serve any Electron.
    beforeBuild: () => Promise.resolve(false),
    files: ['**', { from: 'node_modules', to: 'node_modules' }],
    asarUnpack: ['**/*.node'],
    extraResources: [{ from: join(staged, 'resources'), to: '.' }],
    electronFuses: FUSES,
    publish: null,
    linux: {
      icon,
      executableName: 'allstop-console',
      syncDesktopName: true,
      category: 'Utility',
      synopsis: 'Stop and resume a fleet of robots and AI agents',
      maintainer: 'The Allstop contributors',
      target: ['deb', 'AppImage'],
    },
    deb: DEB,
    // By default its desktop entry would turn the sandbox off.
    appImage: { executableArgs: [] },
    mac: {
      icon,
      category: 'public.app-category.utilities',
      target: 'dmg',
      extendInfo: { NSLocalNetworkUsageDescription: 'Allstop reaches your fleet over the local network.' },
    },
    win: { icon, target: 'nsis' },
    nsis: { include: join(FILES, 'installer.nsh'), deleteAppDataOnUninstall: false },
  };
}
