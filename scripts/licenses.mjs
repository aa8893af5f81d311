import parse from 'spdx-expression-parse';

/** The licences that may be linked in, best first. Apache-2.0 leads because LICENSE already holds its text. */
const PERMISSIVE = [
  'Apache-2.0',
  'MIT',
  'BSD-3-Clause',
  'BSD-2-Clause',
  'ISC',
  '0BSD',
  'CC0-1.0',
  'Unlicense',
  'Zlib',
  'Unicode-3.0',
];

const rank = (licenses) => Math.max(...licenses.map((license) => PERMISSIVE.indexOf(license)));

function choose(node) {
  if ('license' in node) return PERMISSIVE.includes(node.license) ? [node.license] : undefined;
  const sides = [choose(node.left), choose(node.right)];
  if (node.conjunction === 'and') return sides.every(Boolean) ? sides.flat() : undefined;
  return sides.filter(Boolean).sort((a, b) => rank(a) - rank(b))[0];
}

/** The licences under which we take a crate. Throws if its terms leave no permissive choice. */
export function chosenLicenses({ name, license }) {
  // Older crates spell OR as a slash.
  const chosen = license && choose(parse(license.replaceAll('/', ' OR ')));
  if (!chosen) throw new Error(`The crate ${name} cannot be linked: its licence is ${license ?? 'not stated'}.`);
  return chosen;
}
