import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';

/** A frozen ledger's bytes, and each read of it with the answer that it gave. */
export function frozen(name) {
  const [bytes, answers] = ['db', 'json'].map((kind) =>
    gunzipSync(readFileSync(new URL(`${name}.${kind}.gz`, import.meta.url))),
  );
  return { bytes, answers: JSON.parse(answers.toString()) };
}
