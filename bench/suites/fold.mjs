// The fold at its usual size: on first sight, and again over events that were read anew.
import { reduceEffectiveModelProjections } from 'ledgerfold';
import { baselineFold } from '../baseline.mjs';
import { freshSeed, MAKA_FACTORS, paired, printTable } from '../measure.mjs';
import { MIXES, makeSession } from '../workload.mjs';

const ours = ({ events, transitions }) => reduceEffectiveModelProjections(events, transitions);
const baseline = ({ events, transitions }) => baselineFold(events, transitions);

const rows = [];
for (const mix of MIXES) {
  const factor = MAKA_FACTORS.fold[mix];
  const first = await paired({ prepare: () => makeSession({ seed: freshSeed(), mix }), ours, baseline });
  rows.push({ name: `${mix}, first sight`, ...first, factor, target: mix === 'json' ? 10 : 12 });

  const { events, transitions } = makeSession({ seed: freshSeed(), mix });
  const stored = JSON.stringify({ events, transitions });
  const again = await paired({ prepare: () => JSON.parse(stored), ours, baseline });
  rows.push({ name: `${mix}, re-fold`, ...again, factor, target: 40 });
}
printTable('Fold of 2,000 events', rows);
