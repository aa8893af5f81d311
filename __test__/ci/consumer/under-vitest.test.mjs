import { buildModelProjectionTransition, reduceEffectiveModelProjections } from 'ledgerfold';
import { expect, test } from 'vitest';
import { foldOnce } from './fold.cjs';

test('folds', () => {
  expect(foldOnce({ buildModelProjectionTransition, reduceEffectiveModelProjections }, 'a')).toBe('shortened a');
});
