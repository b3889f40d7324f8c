import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HOTKEY_TEST_S, HOTKEYS } from '../../shared/desktop.ts';
import { StopHotkey } from './hotkey.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp(free = true) {
  let onPress: (() => void) | undefined;
  const shortcuts = {
    register: (_keys: string, callback: () => void) => free && Boolean((onPress = callback)),
    unregisterAll: () => void (onPress = undefined),
  };
  const stop = vi.fn();
  const hotkey = new StopHotkey(shortcuts, stop, () => {});
  hotkey.use(HOTKEYS[0]);
  const pressAfter = (...gapsMs: number[]) => {
    for (const ms of gapsMs) {
      vi.advanceTimersByTime(ms);
      onPress?.();
    }
  };
  return { hotkey, stop, pressAfter };
}

test('a hotkey that has not been tested stops the fleet all the same', () => {
  const { hotkey, stop, pressAfter } = setUp();
  expect(hotkey.state).toBe('untested');
  pressAfter(0);
  expect(stop).toHaveBeenCalledOnce();
});

test('the test press stops nothing, even with its keys held down', () => {
  const { hotkey, stop, pressAfter } = setUp();
  hotkey.test();
  pressAfter(2000, 660, ...Array(30).fill(40));
  expect(hotkey.state).toBe('armed');
  expect(stop).not.toHaveBeenCalled();
  pressAfter(300);
  expect(stop).toHaveBeenCalledOnce();
});

test.each([
  ['hammered', [0, 200, 200]],
  ['held for long', [0, 500, ...Array(65).fill(40)]],
])('keys that are %s during a test do stop the fleet', (_, gapsMs) => {
  const { hotkey, stop, pressAfter } = setUp();
  hotkey.test();
  pressAfter(...gapsMs);
  expect(stop).toHaveBeenCalledOnce();
});

test('a test that no press answers disarms the hotkey, and swallows no later press', () => {
  const { hotkey, stop, pressAfter } = setUp();
  hotkey.test();
  pressAfter(0);
  hotkey.test();
  vi.advanceTimersByTime(HOTKEY_TEST_S * 1000);
  expect(hotkey.state).toBe('untested');
  pressAfter(0);
  expect(stop).toHaveBeenCalledOnce();
});

test('other keys have to be tested afresh, and none stop nothing', () => {
  const { hotkey, stop, pressAfter } = setUp();
  hotkey.test();
  pressAfter(0);
  hotkey.use(HOTKEYS[1]);
  expect(hotkey.state).toBe('untested');
  hotkey.use(null);
  pressAfter(5000);
  expect(hotkey.state).toBe('off');
  expect(stop).not.toHaveBeenCalled();
});

test('keys that another program holds are unavailable, and cannot be tested', () => {
  const { hotkey } = setUp(false);
  hotkey.test();
  expect(hotkey.state).toBe('unavailable');
});

test('a test that was walked away from swallows no press', () => {
  const { hotkey, stop, pressAfter } = setUp();
  hotkey.test();
  hotkey.endTest();
  pressAfter(100);
  expect(stop).toHaveBeenCalledOnce();
});
