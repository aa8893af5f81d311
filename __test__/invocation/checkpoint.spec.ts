import {
  historyCompactSourceDigest,
  matchHistoryCompactCheckpointPrefix,
  projectHistoryCompactCheckpointReplay,
  selectRecoveredCheckpoint,
  validateHistoryCompactCheckpointShape,
} from 'ledgerfold';
import { describe, expect, test } from 'vitest';
import { checkpointOver, sourceDigest } from './reference.mjs';
import { chooser, event } from './samples.js';

const calling = (args) => [event('e', { content: { kind: 'function_call', id: 'c', name: 'tool', args } })];

describe('the source digest', () => {
  test('equals plain JavaScript on arbitrary arguments', () => {
    const keys = [
      'required',
      'enum',
      '__proto__',
      'content',
      'result',
      '0',
      '10',
      '9',
      'a"',
      '\u{1F9ED}',
      '\uFF5A',
      '',
    ];
    const leaves = [undefined, null, true, -0, 1e21, 0.1, Number.NaN, 'a', 'B', ',', '\uD800', '\n', 'x'.repeat(200)];
    for (let seed = 1; seed <= 500; seed++) {
      const { pick, some } = chooser(seed);
      const list = (depth) => some(4, () => value(depth - 1));
      const object = (depth) => Object.fromEntries(list(depth).map((item) => [pick(keys), item]));
      const value = (depth) => (depth === 0 ? pick(leaves) : pick([list, object, object, () => pick(leaves)])(depth));
      const events = calling(object(3));
      expect(historyCompactSourceDigest(events), `seed ${seed}`).toBe(sourceDigest(events));
    }
  });

  test.each([
    ['printable ASCII', String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index))],
    ['strings that differ only in case', 'aAbB_'],
    ['accented Latin', 'aAáàâäãåÅæcçčdđeEéÉèêëęiíïlłnñoOöøœsšßuüűzžż -1'],
    ['Greek and Cyrillic', 'aZαΑάβγσςωаАбвеёжийЙкяЯ'],
    ['Chinese, kana and Hangul', 'a1あアいかカがガん한글가一中文地'],
    ['common symbols', 'a1-+~$£€°→—“、。✅🧭'],
  ])('collates an enum of %s as ICU does', (_, alphabet) => {
    for (let seed = 1; seed <= 100; seed++) {
      const { pick, some } = chooser(seed);
      const events = calling({ enum: some(60, () => some(4, () => pick([...alphabet])).join('')) });
      expect(historyCompactSourceDigest(events), `seed ${seed}`).toBe(sourceDigest(events));
    }
  });

  test('refuses content that it could not tell apart', () => {
    const cyclic = {};
    cyclic.self = cyclic;
    for (const args of [cyclic, new Date(0), new Map([[1, 2]]), 1n, () => 1]) {
      expect(() => historyCompactSourceDigest(calling(args))).toThrow('JSON cannot hold');
    }
  });
});

describe('a checkpoint', () => {
  const events = [event('prompt', { author: 'host' }), event('answer', { role: 'model', author: 'agent' })];
  const checkpoint = checkpointOver(events);
  const midTurn = { phase: 'mid_turn', headAnchor: { runtimeEventId: 'prompt', turnId: 't' } };

  test.each([{ source: null }, { headAnchor: null }, { coverage: null }, { providerState: undefined }])(
    'is invalid with %o',
    (fields) => {
      expect(validateHistoryCompactCheckpointShape(checkpoint)).toBe(true);
      expect(matchHistoryCompactCheckpointPrefix({ ...checkpoint, ...fields }, events).reason).toBe(
        'invalid_checkpoint',
      );
    },
  );

  test('is anchored by the first event with that id, which the host may have written', () => {
    expect(matchHistoryCompactCheckpointPrefix({ ...checkpoint, ...midTurn }, events).coveredEventCount).toBe(2);
    const shadowed = [event('prompt', { role: 'model' }), ...events];
    const match = matchHistoryCompactCheckpointPrefix({ ...checkpointOver(shadowed), ...midTurn }, shadowed);
    expect(match.reason).toBe('coverage_miss');
  });

  test('escapes its attributes and shows its summary exactly', () => {
    const awkward = '\\"<&>\n\uD800\\';
    const [block] = projectHistoryCompactCheckpointReplay(
      { ...checkpoint, checkpointId: awkward, summary: awkward, highWaterSeq: 1e21 },
      events,
      [],
    );
    expect(block.id).toBe(`history-compact:${awkward}`);
    expect(block.content.text).toContain(' id="\\&quot;&lt;&amp;&gt;\n\uD800\\" high_water="high-water" seq="1e+21" ');
    expect(block.content.text).toContain(`\nsummary: ${awkward}\ncoverage: `);
  });

  test('at the end of a long chain of rewrites is the latest, though the clock ran backwards', () => {
    const chain = Array.from({ length: 5000 }, (_, index) => ({
      checkpoint: { ...checkpoint, checkpointId: `c${index}`, previousCheckpointId: `c${index - 1}` },
      event: { id: `e${index}`, ts: -index },
    }));
    expect(selectRecoveredCheckpoint(chain)).toBe(chain.at(-1));
  });
});
