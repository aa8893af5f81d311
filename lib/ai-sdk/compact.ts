/** Chooses the part of a prompt that a summary replaces, and writes it out for the summariser. */

import type { Prompt } from './prompt.js';
import { type Message, type Part, partsOf, type ToolOutput, withoutReasoning } from './sdk.js';

/** The 2,000 tokens at which the ledger estimates an image. */
const IMAGE_CHARS = 8000;

/** Everything but the latest `keptChars` or so, and never the last message. `undefined` if that leaves nothing new. */
export function olderPart(
  { messages, cuts }: Prompt,
  keptChars: number,
  startsWithSummary: boolean,
): { throughEventId: string; transcript: string } | undefined {
  const cutBefore = new Map(cuts.map((cut) => [cut.next, cut.afterEventId]));
  let chosen: { throughEventId: string; index: number } | undefined;
  let chars = 0;
  for (let index = messages.length - 1; index > (startsWithSummary ? 1 : 0); index--) {
    for (const part of partsOf(messages[index])) chars += estimatedChars(part);
    if (chosen && chars > keptChars) break;
    const throughEventId = cutBefore.get(messages[index]);
    if (throughEventId) chosen = { throughEventId, index };
  }
  if (!chosen) return undefined;
  const transcript = messages.slice(0, chosen.index).map(messageText).join('\n\n');
  return { throughEventId: chosen.throughEventId, transcript };
}

/** Counts all that the ledger's estimate does, or what is kept could itself be above the limit. */
function estimatedChars(part: Part): number {
  if (part.type !== 'tool-result') return partText(part).length;
  const output = part.output as ToolOutput;
  if (output.type !== 'content') return JSON.stringify(output).length;
  const itemChars = (item: Part) => (item.type === 'text' ? JSON.stringify(item).length : IMAGE_CHARS);
  return output.value.reduce((sum, item) => sum + itemChars(item), 0);
}

function messageText(message: Message): string {
  const said = partsOf(withoutReasoning(message));
  return `${message.role}: ${said.map(partText).join('\n')}`;
}

function partText(part: Part): string {
  if (part.type === 'tool-call') return `${part.toolName}(${JSON.stringify(part.input)})`;
  if (part.type !== 'tool-result') return part.text ?? `[${part.mediaType ?? part.type}]`;
  return `${part.toolName} gave ${outputText(part.output as ToolOutput)}`;
}

function outputText(output: ToolOutput): string {
  if (output.type === 'content') return output.value.map(partText).join('\n');
  return output.type === 'text' ? output.value : JSON.stringify(output.type === 'json' ? output.value : output);
}
