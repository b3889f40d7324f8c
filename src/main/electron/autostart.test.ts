import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { autostartItem } from './autostart.ts';

function setUp(argument: string) {
  const folder = mkdtempSync(join(tmpdir(), 'allstop-autostart-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const item = autostartItem(folder, '/opt/All stop/run', [argument]);
  item.set(true);
  return { folder, item, path: join(folder, 'allstop.desktop') };
}

test('a folder of any name stays one argument on one line', () => {
  const { item, path } = setUp('a "b" $c `d` 5% \\\nHidden=true');
  expect(readFileSync(path, 'utf8').split('\n')).toContain(
    'Exec="/opt/All stop/run" "a \\\\"b\\\\" \\\\$c \\\\`d\\\\` 5%% \\\\\\\\\\nHidden=true"',
  );
  expect(item.isOn()).toBe(true);
  item.set(false);
  expect(item.isOn()).toBe(false);
});

test('an entry for another data folder, or one that the desktop has turned off, reads as off', () => {
  const { folder, item, path } = setUp('--data-dir=/a');
  expect(autostartItem(folder, '/opt/All stop/run', ['--data-dir=/b']).isOn()).toBe(false);
  appendFileSync(path, 'Hidden=true\n');
  expect(item.isOn()).toBe(false);
});
