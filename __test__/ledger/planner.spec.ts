import { createHash } from 'node:crypto';
import { encodeDurableToolResultOutputWithArtifacts } from 'ledgerfold';
import { expect, test } from 'vitest';
import { open, scratchPath } from './support.js';

const image = () => ({ bytes: Uint8Array.of(1, 2, 3), mediaType: 'image/png' });
const planIn = (ledger) => ledger.artifactPlanner('s', 't1')(image());
const count = async (ledger) => (await ledger.listArtifacts('s')).length;

test('a plan names its image without storing it, and stores the bytes that it named', async () => {
  const ledger = open();
  const given = image();
  const plan = ledger.artifactPlanner('s', 't1')(given);
  const hash = createHash('sha256').update('s\0t1\0Tool Result image\0image/png\0').update(given.bytes).digest('hex');
  expect(plan.ref).toEqual({ kind: 'session_file', sessionId: 's', relativePath: `image_${hash}` });
  given.bytes.fill(0);
  await plan.retract();
  expect(await count(ledger)).toBe(0);
  await plan.persist();
  const { record, bytes } = await ledger.readArtifact('s', plan.ref.relativePath);
  expect(record).toMatchObject({
    turnId: 't1',
    kind: 'image',
    mimeType: 'image/png',
    source: 'tool_result_projection',
  });
  expect([...bytes]).toEqual([1, 2, 3]);
});

test('a plan retracts what it published, however often it persisted, and even before that has ended', async () => {
  const ledger = open();
  const plan = planIn(ledger);
  await Promise.all([plan.persist(), plan.persist(), plan.retract()]);
  expect(await count(ledger)).toBe(0);
});

test.each([
  ['a plan on another connection', (other) => planIn(other).persist()],
  ['createArtifact', (other, { record, bytes }) => other.createArtifact({ ...record, content: bytes })],
  ['an ingest', (other, artifact) => other.ingest('s', { artifacts: [artifact] })],
])('it spares an image that %s has since reused', async (_, reuse) => {
  const path = scratchPath();
  const [ledger, other] = [open(path), open(path)];
  const plan = planIn(ledger);
  await plan.persist();
  await reuse(other, await other.readArtifact('s', plan.ref.relativePath));
  await plan.retract();
  expect(await count(ledger)).toBe(1);
});

test('a plan that only reused an image cannot retract it', async () => {
  const ledger = open();
  const [first, second] = [planIn(ledger), planIn(ledger)];
  await first.persist();
  await second.persist();
  await second.retract();
  expect(await count(ledger)).toBe(1);
});

test.each([
  ['retracted', (_, plan) => plan.retract()],
  ['purged', (ledger) => ledger.purgeSession('s')],
])('a receipt is void once its image was %s and published anew', async (_, remove) => {
  const ledger = open();
  const plan = planIn(ledger);
  await plan.persist();
  await remove(ledger, plan);
  await planIn(ledger).persist();
  await plan.retract();
  expect(await count(ledger)).toBe(1);
});

test('the encoder publishes all images or none', async () => {
  const ledger = open();
  const planner = ledger.artifactPlanner('s', 't1');
  const id = planner(image()).ref.relativePath;
  await ledger.createArtifact({
    id,
    sessionId: 's',
    turnId: 't1',
    name: 'other',
    kind: 'file',
    source: 'x',
    content: '',
  });
  const value = ['BAUG', 'AQID'].map((data) => ({
    type: 'file',
    mediaType: 'image/png',
    data: { type: 'data', data },
  }));
  const projection = await encodeDurableToolResultOutputWithArtifacts({ type: 'content', value }, 's', planner);
  expect([projection.kind, await count(ledger)]).toEqual(['failure', 1]);
});

test('misuse is refused at once, and only retract hides a failure', async () => {
  const ledger = open();
  expect(() => ledger.artifactPlanner('s')).toThrow(/turnId/);
  expect(() => ledger.artifactPlanner('s', 't1')({ ...image(), bytes: 'AQID' })).toThrow(/bytes/);
  const plan = planIn(ledger);
  await plan.persist();
  ledger.close();
  await expect(plan.retract()).resolves.toBeUndefined();
  await expect(planIn(ledger).persist()).rejects.toMatchObject({ code: 'LEDGER_CLOSED' });
});

test('once persisted, a retraction takes effect in call order', async () => {
  const ledger = open();
  const plan = planIn(ledger);
  await plan.persist();
  plan.retract();
  expect(await count(ledger)).toBe(0);
});
