import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeSession } from '../../bench/workload.mjs';
import { HOSTILE, hostile, sample, withLedger } from '../cli/support.js';
import { begin, recordData } from '../ledger/support.js';

let browser: Awaited<ReturnType<typeof chromium.launch>>;

beforeAll(async () => {
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser?.close());

/** Opens a Session's report, which must fetch nothing and log nothing. */
async function view({ ok, at }, sessionId) {
  ok('report', 'a.db', sessionId, '--out', 'report.html');
  const [page, url, seen] = [await browser.newPage(), pathToFileURL(at('report.html')).href, []];
  page.on('request', (request) => seen.push(request.url())).on('console', (message) => seen.push(message.text()));
  await page.goto(url);
  expect(seen).toEqual([url]);
  return page;
}

test('it charts the tokens, and lists invocations, chains and refusals', async () => {
  const cli = await withLedger(sample);
  const page = await view(cli, 's');
  const figures = (await page.locator('dd').allInnerTexts()).map((text) => Number(text.replace(/\D/g, '')));
  expect(figures[1]).toBe(cli.json('show', 'a.db', 's').estimatedTokens);
  expect(figures.slice(3)).toEqual([1, 1, 1]);
  const [raw, effective] = await page
    .locator('polyline')
    .evaluateAll((lines) => lines.map((line) => line.getBBox().height));
  expect(raw / effective).toBeCloseTo(figures[0] / figures[1], 0);
  expect(await page.locator('#invocations tbody').innerText()).toMatch(/first.*c\/model-1\s+completed.*second.*open/s);
  const [archived, withheld, kept] = await page.locator('#results tbody tr').allInnerTexts();
  expect(archived).toContain(cli.transition.transitionId);
  expect(withheld).toContain('cannot be read');
  expect(kept).toContain('source_digest_mismatch');
  expect(await page.content()).not.toContain('SECRET');
});

test('stored text stays text', async () => {
  const page = await view(await withLedger(hostile), HOSTILE);
  expect(await page.locator('img, script').count()).toBe(0);
  for (const part of ['h1', '#invocations', '#results']) {
    expect(await page.locator(part).innerText()).toContain('\\u202e\\u2066</title></code><img src=x');
  }
});

test('a Session that cannot be replayed says so', async () => {
  const cli = await withLedger(async (ledger) => recordData(ledger, await begin(ledger, 't'), {}));
  expect(await (await view(cli, 's')).getByRole('alert').innerText()).toContain('cannot be replayed');
});

test('a Session of 20,000 events gives a small page whose later rows open on a click', async () => {
  const { sessionId, events, runEvents } = makeSession({ events: 20_000 });
  const cli = await withLedger((ledger) => ledger.ingest(sessionId, { runtimeEvents: events, runEvents }));
  const page = await view(cli, sessionId);
  expect(statSync(cli.at('report.html')).size).toBeLessThan(3e6);
  const last = page.locator('#results tbody tr').last();
  expect(await last.isVisible()).toBe(false);
  await page.locator('#results > details > summary').last().click();
  expect(await last.isVisible()).toBe(true);
});
