// One store's part in suites/peers.mjs: `child.mjs STORE PATH [STEPS_FILE]` plays the steps, or with none resumes.
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { time } from '../measure.mjs';
import { STORES } from './stores.mjs';

const [name, path, stepsFile] = process.argv.slice(2);
const open = await STORES[name].load();
const steps = stepsFile ? JSON.parse(readFileSync(stepsFile, 'utf8')) : [];
// V8 goes on compiling the module loader for a while, on the core that a store may want.
await setTimeout(100);

let store;
let context;
const resumeMs = await time(async () => {
  store = await open(path);
  context = await store.context();
});

const stepMs = { reply: 0, result: 0, context: 0 };
for (const step of steps) {
  const parts = {
    async reply() {
      if (step.prompt) await store.prompt(step.prompt);
      await store.reply(step);
    },
    result: () => store.result(step),
    async context() {
      context = await store.context();
    },
  };
  for (const [part, work] of Object.entries(parts)) stepMs[part] += (await time(work)) / steps.length;
}
store.close();
console.log(
  JSON.stringify({ resumeMs, stepMs, items: context.length, peakBytes: process.resourceUsage().maxRSS * 1024 }),
);
