import { expect, test } from 'vitest';
import { chosenLicenses } from '../../scripts/licenses.mjs';

test.each([
  ['MIT/Apache-2.0', ['Apache-2.0']],
  ['LGPL-2.1-or-later OR MIT', ['MIT']],
  ['(MIT OR Apache-2.0) AND BSD-3-Clause', ['Apache-2.0', 'BSD-3-Clause']],
])('takes %s as %j', (license, chosen) => {
  expect(chosenLicenses({ name: 'sample', license })).toEqual(chosen);
});

test.each(['GPL-3.0-only', 'MPL-2.0', 'MIT AND LGPL-2.1-only', 'GPL-2.0-only OR MPL-2.0', null])(
  'refuses %s',
  (license) => {
    expect(() => chosenLicenses({ name: 'sample', license })).toThrow('sample cannot be linked');
  },
);
