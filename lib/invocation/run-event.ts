import { call } from '../bridge/call.js';
import type { AgentRunEvent } from '../types.js';
import { withEmptied } from './records.js';

/**
 * Returns `value` itself if it is a run event. Any `type` that is not blank passes, and `data` is not looked into.
 *
 * @throws TypeError naming the first field that is wrong, missing or unknown
 */
export function decodeAgentRunEvent(value: unknown): AgentRunEvent {
  call('checkRunEvent', withEmptied(value, 'data'));
  return value as AgentRunEvent;
}
