import { describe, expect, it } from 'vitest';
import { Commander } from './commander.ts';

function askedOnce(peers: number) {
  const commander = new Commander('console', () => undefined);
  const answer = (turn, count, at) => {
    for (let peer = 0; peer < count; peer++) commander.noteAnswer(turn, `arm-${peer}`, at);
  };
  const first = commander.send('features', null);
  answer(first, peers, first.sentAt);
  return { commander, answer, turn: commander.send('stop', null) };
}

describe('a wave of answers', () => {
  it('never holds back a small fleet', () => {
    const { commander, turn } = askedOnce(30);
    expect(commander.isAnswering(turn.sentAt + 1)).toBe(false);
  });

  it('lasts while a slow large fleet answers in fits, and ends when nearly all have', () => {
    const { commander, answer, turn } = askedOnce(1000);
    expect(commander.isAnswering(turn.sentAt + 300)).toBe(true);
    answer(turn, 500, turn.sentAt + 400);
    expect(commander.isAnswering(turn.sentAt + 800)).toBe(true);
    answer(turn, 990, turn.sentAt + 850);
    expect(commander.isAnswering(turn.sentAt + 851)).toBe(false);
  });

  it('ends in silence, as when the filters dropped the question, and cannot be kept going', () => {
    const { commander, answer, turn } = askedOnce(1000);
    expect(commander.isAnswering(turn.sentAt + 501)).toBe(false);
    answer(turn, 100, turn.sentAt + 5000);
    expect(commander.isAnswering(turn.sentAt + 5001)).toBe(false);
  });

  it.each([
    [30, 0],
    [1000, 400],
  ])('of %d peers is reckoned to have held others back for %d ms', (peers, heldMs) => {
    const { commander, answer, turn } = askedOnce(peers);
    answer(turn, peers, turn.sentAt + 400);
    expect(commander.heldBackUntil(turn) - turn.sentAt).toBeCloseTo(heldMs);
  });
});
