import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { open, say, scratchFolder, scratchPath, toolResult } from '../ledger/support.js';
import { archivalOf, eventOf, newState, openedOf, runOf, shownText } from './support.js';

const ROOT = resolve(__dirname, '../..');
const RESULTS = 24;
const isLinux = process.platform === 'linux';

/** A Session of several batches. Its last run archives every result of its first. */
function longState() {
  const [state, first, last] = [newState(), runOf('a'), runOf('z')];
  state.event(openedOf(first));
  for (let index = 0; index < RESULTS; index++) {
    const result = eventOf(first, `e${index}`, toolResult(`c${index}`, `SECRET ${index} `.repeat(15_000)));
    state.event(result);
    state.runEvent({ ...archivalOf(last, result), message: 'x'.repeat(100_000) });
  }
  state.event(openedOf(last, 2));
  return state.close();
}

/** The files that a crash leaves: the only event is still in the WAL. */
function crashedState() {
  const [state, folder] = [newState(), scratchFolder()];
  state.database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  state.event(openedOf(runOf('r')));
  for (const file of ['runtime.sqlite', 'runtime.sqlite-wal'])
    copyFileSync(join(state.folder, file), join(folder, file));
  state.close();
  return folder;
}

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);

function isRunning(pid) {
  try {
    return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z');
  } catch {
    return false;
  }
}

describe('the source', () => {
  test('is read with its WAL, and neither file changes', async () => {
    const folder = crashedState();
    const contents = () => ['', '-wal'].map((end) => readFileSync(join(folder, `runtime.sqlite${end}`), 'hex'));
    const before = contents();
    expect((await open().importMaka(folder)).events).toBe(1);
    expect(contents()).toEqual(before);
  });

  function cleanState() {
    const state = newState();
    state.event(openedOf(runOf('r')));
    return state.close();
  }

  test.runIf(isLinux).each([cleanState, crashedState])('may be read-only (%#)', (make) => {
    const folder = make();
    const files = readdirSync(folder);
    for (const entry of ['.', ...files]) chmodSync(join(folder, entry), 0o555);
    onTestFinished(() => chmodSync(folder, 0o755));
    const script = `require('ledgerfold').Ledger.open(':memory:').importMaka(process.argv[1])
      .then(({ events }) => console.log(String(events)))`;
    // Root may write anywhere, unless it gives that right up.
    const humbled = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-all'] : [];
    const [program, ...args] = [...humbled, process.execPath, '-e', script, folder];
    expect(execFileSync(program, args, { cwd: ROOT, encoding: 'utf8' })).toBe('1\n');
    expect(readdirSync(folder)).toEqual(files);
  });

  test('may be open in this process, and is read as of one moment', async () => {
    const folder = longState();
    const maka = new DatabaseSync(join(folder, 'runtime.sqlite'));
    onTestFinished(() => maka.close());
    maka.exec("INSERT INTO session_metadata VALUES ('live', '')");
    const onProgress = () => maka.exec('DELETE FROM runtime_events');
    const imported = await open().importMaka(folder, { onProgress });
    expect(imported).toEqual({ sessions: 2, events: RESULTS + 2, problems: [] });
    expect(maka.prepare('PRAGMA integrity_check').get().integrity_check).toBe('ok');
  });

  test("with a damaged page of run events gives none of that Session's events, and all of the next one's", async () => {
    const state = newState();
    const result = eventOf(runOf('r'), 'result', toolResult('c', 'SECRET'));
    for (const event of [openedOf(runOf('r')), result, eventOf(runOf('q', 'z'), 'e', say(''))]) state.event(event);
    state.runEvent(archivalOf(runOf('r'), result));
    const { rootpage } = state.database.get("SELECT rootpage FROM sqlite_schema WHERE name = 'core_agent_run_events'");
    const { page_size } = state.database.get('PRAGMA page_size');
    state.close();
    writeFileSync(state.path, readFileSync(state.path).fill(0xff, (rootpage - 1) * page_size, rootpage * page_size));

    const ledger = open();
    const { problems } = await ledger.importMaka(state.folder);
    expect(problems).toMatchObject([{ code: 'unreadable_session', sessionId: 's' }]);
    expect(await ledger.listSessions()).toMatchObject([{ events: 0 }, { sessionId: 'z', events: 1 }]);
  });
});

describe('an import', () => {
  test('shows no archived body after any step, counts up to its total, and goes on after a stop', async () => {
    const [folder, ledger, controller] = [longState(), open(), new AbortController()];
    const [shown, steps] = [[], []];
    const onProgress = (progress) => {
      steps.push(progress);
      shown.push(shownText(ledger));
      if (progress.done > RESULTS + 4) controller.abort(new Error('stop'));
    };
    await expect(ledger.importMaka(folder, { signal: controller.signal, onProgress })).rejects.toThrow('stop');
    const [{ events }] = await ledger.listSessions();
    expect(events).toBeGreaterThan(1);

    expect((await ledger.importMaka(folder, { onProgress })).events).toBe(RESULTS + 2 - events);
    expect(events).toBeLessThan(RESULTS);
    expect(steps.at(-1)).toEqual({ done: 2 * RESULTS + 2, total: 2 * RESULTS + 2 });
    expect((await Promise.all(shown)).join()).not.toContain('SECRET');
    expect((await ledger.readEffectiveHistory('s')).applied).toHaveLength(RESULTS);
  });

  test('stops if its Session is purged midway, since the transitions went with it', async () => {
    const ledger = open();
    const importing = ledger.importMaka(longState(), { onProgress: () => void ledger.purgeSession('s') });
    await expect(importing).rejects.toMatchObject({ code: 'LEDGER_NOT_FOUND' });
    expect(await ledger.listSessions()).toEqual([]);
  });

  test('may race another', async () => {
    const [folder, path] = [longState(), scratchPath()];
    const results = await Promise.all([open(path), open(path)].map((ledger) => ledger.importMaka(folder)));
    expect(results[0].events + results[1].events).toBe(RESULTS + 2);
    expect(await open(path).listSessions()).toMatchObject([{ events: RESULTS + 2, runEvents: RESULTS }]);
  });

  test("does not pass the host's NODE_OPTIONS on", async () => {
    vi.stubEnv('NODE_OPTIONS', '--require ./no-such-module');
    onTestFinished(() => vi.unstubAllEnvs());
    expect((await open().importMaka(crashedState())).events).toBe(1);
  });
});

describe.runIf(isLinux)('the child', () => {
  test.each([
    ['an abort', ({ controller }) => controller.abort(), { name: 'AbortError' }],
    ['close()', ({ ledger }) => ledger.close(), { code: 'LEDGER_CLOSED' }],
    ['a throw from onProgress', () => JSON.parse(''), { name: 'SyntaxError' }],
    ['its own death', ({ pid }) => isRunning(pid) && process.kill(pid, 'SIGKILL'), { code: 'LEDGER_IO' }],
  ])('is gone when the import rejects for %s', async (_, stop, error) => {
    const [ledger, controller, others] = [open(), new AbortController(), childrenOf(process.pid)];
    let pid = 0;
    const onProgress = () => {
      pid ||= Number(childrenOf(process.pid).find((child) => !others.includes(child)));
      stop({ ledger, controller, pid });
    };
    await expect(ledger.importMaka(longState(), { signal: controller.signal, onProgress })).rejects.toMatchObject(
      error,
    );
    expect(pid).toBeGreaterThan(0);
    expect(isRunning(pid)).toBe(false);
  });

  test('alone has the source open, waits for its parent, and ends when that is killed', async () => {
    const [folder, path] = [longState(), scratchPath()];
    const script = `
      const [folder, path] = process.argv.slice(1);
      require('ledgerfold').Ledger.open(path).importMaka(folder, { onProgress({ done }) {
        if (done < ${RESULTS + 4}) return;
        require('fs').writeSync(1, 'midway');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
      } });`;
    const parent = spawn(process.execPath, ['-e', script, folder, path], { cwd: ROOT });
    onTestFinished(() => void parent.kill('SIGKILL'));
    await once(parent.stdout, 'data');
    const [child] = childrenOf(parent.pid);
    const holdsSource = (pid) => execFileSync('ls', ['-l', `/proc/${pid}/fd`]).includes('runtime.sqlite');
    expect([parent.pid, child].map(holdsSource)).toEqual([false, true]);

    parent.kill('SIGKILL');
    await expect.poll(() => isRunning(child), { timeout: 30_000 }).toBe(false);
    expect(await shownText(open(path))).toMatch(/^(?!.*SECRET).*archived/);
  });
});
