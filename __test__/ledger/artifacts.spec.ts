import { expect, test } from 'vitest';
import { open } from './support.js';

const INPUT = {
  sessionId: 's',
  turnId: 't',
  id: 'a',
  name: ' a/b:\t c.txt ',
  kind: 'file',
  source: 'tool_result',
  content: 'é',
};

test('an artifact is created once, read only in its Session, and deleted only by its source', async () => {
  const ledger = open(':memory:', { now: () => 7 });
  const record = {
    id: 'a',
    sessionId: 's',
    turnId: 't',
    createdAt: 7,
    name: 'a-b- c.txt',
    kind: 'file',
    relativePath: 's/a-a-b- c.txt',
    source: 'tool_result',
    sizeBytes: 2,
  };
  expect(await ledger.createArtifact(INPUT)).toEqual({ record, publishedByThisCall: true });
  expect(await ledger.createArtifact({ ...INPUT, content: Buffer.from('é') })).toEqual({
    record,
    publishedByThisCall: false,
  });
  for (const change of [{ content: 'ê' }, { kind: 'diff' }, { sessionId: 'other' }]) {
    await expect(ledger.createArtifact({ ...INPUT, ...change })).rejects.toMatchObject({
      code: 'LEDGER_CONFLICT',
      message: expect.stringContaining('already exists'),
    });
  }
  expect([await ledger.readArtifact('s', 'a'), await ledger.listArtifacts('s')]).toEqual([
    { record, bytes: Buffer.from('é') },
    [record],
  ]);
  await expect(ledger.readArtifact('other', 'a')).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
  await expect(ledger.deleteOwnedArtifact('s', 'a', 'user_upload')).rejects.toThrow(/does not belong/);
  await ledger.deleteOwnedArtifact('s', 'a', 'tool_result');
  await expect(ledger.readArtifact('s', 'a')).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
});

test('an empty payload is a payload, and a bad input names its field', async () => {
  const ledger = open();
  const { record } = await ledger.createArtifact({ ...INPUT, id: undefined, content: new Uint8Array() });
  expect((await ledger.readArtifact('s', record.id)).bytes).toHaveLength(0);
  await expect(ledger.createArtifact({ ...INPUT, content: 1 })).rejects.toThrow(/artifact\.content/);
  await expect(ledger.createArtifact({ ...INPUT, id: '../x' })).rejects.toThrow(/artifact\.id/);
});
