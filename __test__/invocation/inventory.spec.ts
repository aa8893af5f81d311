import { execFileSync } from 'node:child_process';
import { runtimeInvocationsFromSessionEvents } from 'ledgerfold';
import { expect, test } from 'vitest';
import { inventory } from './reference.mjs';
import { chooser, event } from './samples.js';

const content = { kind: 'invocation_opened' };

test('the inventory equals a plain two-pass loop on disordered histories', () => {
  for (let seed = 1; seed <= 300; seed++) {
    const { pick, some } = chooser(seed);
    const events = some(40, (index) =>
      event(`e${index}`, {
        sessionId: pick(['s', 's', 's', 'other']),
        invocationId: pick(['a', 'B', 'r_1', 'r-1', 'é', 'e\u0301', '__proto__']),
        ts: pick([1, 2]),
        partial: pick([false, false, false, true]),
        ...pick([{ content }, { content, status: 'failed' }, { status: 'streaming' }, { status: 'aborted' }]),
        ...pick([{}, {}, { actions: { endInvocation: true } }]),
      }),
    );
    expect(runtimeInvocationsFromSessionEvents('s', events), `seed ${seed}`).toStrictEqual(inventory('s', events));
  }
});

test('a Danish machine breaks ties as any other does', () => {
  const events = ['ab1', 'aa1'].map((id) => event(id, { invocationId: id, content }));
  const script = `
    const records = require('ledgerfold').runtimeInvocationsFromSessionEvents('s', ${JSON.stringify(events)});
    console.log(records.map((record) => record.invocationId).join());`;
  const env = { ...process.env, LC_ALL: 'da_DK.UTF-8' };
  expect(execFileSync(process.execPath, ['-e', script], { env, encoding: 'utf8' }).trim()).toBe('aa1,ab1');
});
