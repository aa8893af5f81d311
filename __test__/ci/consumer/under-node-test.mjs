import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildModelProjectionTransition, reduceEffectiveModelProjections } from 'ledgerfold';
import { foldOnce } from './fold.cjs';

test('folds', () => {
  assert.equal(foldOnce({ buildModelProjectionTransition, reduceEffectiveModelProjections }, 'a'), 'shortened a');
});
