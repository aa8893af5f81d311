/**
 * The AI SDK's shapes, as far as the adapter reads them. `ai` is never imported: version 7 is ESM only, and the host
 * hands over the very functions that it calls.
 */

import { inspect } from 'node:util';

/** A part of a message, of a model's reply or of a stream. Fields that are not named here are carried unchanged. */
export interface Part {
  type: string;
  text?: string;
  toolCallId?: string;
  toolName?: string;
  approvalId?: string;
  providerExecuted?: boolean;
  providerOptions?: object;
  [field: string]: unknown;
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | Part[];
  providerOptions?: object;
}

export type ToolOutput =
  | { type: 'text' | 'error-text'; value: string }
  | { type: 'json' | 'error-json'; value: unknown }
  | { type: 'content'; value: Part[] }
  | { type: 'execution-denied'; reason?: string };

export interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

/** What the SDK hands to a hook. In `ai` 6 its `messages` ignore what `prepareStep` returned. */
export interface HookInput {
  messages: Message[];
}

export interface Tool {
  execute?(input: unknown, options: HookInput & { toolCallId: string }): unknown;
  needsApproval?: boolean | ((input: unknown, options: HookInput) => unknown);
  onInputStart?(options: HookInput): unknown;
  onInputDelta?(options: HookInput): unknown;
  onInputAvailable?(options: HookInput): unknown;
  toModelOutput?(result: { toolCallId: string; input: unknown; output: unknown }): ToolOutput | PromiseLike<ToolOutput>;
  [field: string]: unknown;
}

export interface Model {
  specificationVersion: string;
  provider: string;
  modelId: string;
  doGenerate(options: unknown): PromiseLike<{ content: Part[] }>;
  doStream(options: unknown): PromiseLike<{ stream: ReadableStream<Part> }>;
}

export interface StepInput {
  model: Model;
  messages: Message[];
  stepNumber: number;
}

export interface StepSettings {
  model?: Model | string;
  messages?: Message[];
  activeTools?: readonly string[];
}

export interface StepResult {
  finishReason: string;
  response: { messages: Message[] };
}

export type Transform = () => ReadableWritablePair<Part, Part>;
type ReadableWritablePair<Out, In> = { readable: ReadableStream<Out>; writable: WritableStream<In> };

type PrepareStep = (step: StepInput) => StepSettings | undefined | PromiseLike<StepSettings | undefined>;
type Repair = (failed: HookInput & { toolCall: Part }) => PromiseLike<Part | null>;

/** The options of `generateText` and `streamText`. Of two names for one option, the SDK prefers the first. */
export interface CallOptions {
  model: Model | string;
  prompt?: string | Message[];
  messages?: Message[];
  allowSystemInMessages?: boolean;
  tools?: Record<string, Tool>;
  abortSignal?: AbortSignal;
  activeTools?: readonly string[];
  experimental_activeTools?: readonly string[];
  prepareStep?: PrepareStep;
  experimental_prepareStep?: PrepareStep;
  repairToolCall?: Repair;
  experimental_repairToolCall?: Repair;
  onToolExecutionStart?(event: HookInput & { toolCall: ToolCall }): unknown;
  experimental_onToolCallStart?(event: HookInput & { toolCall: ToolCall }): unknown;
  experimental_onToolCallFinish?(event: HookInput): unknown;
  onStepEnd?(step: StepResult): unknown;
  onStepFinish?(step: StepResult): unknown;
  onError?(event: { error: unknown }): unknown;
  experimental_transform?: Transform | Transform[];
  experimental_steering?: unknown;
}

export function partsOf({ content }: Message): Part[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

export function withoutReasoning(message: Message): Message {
  if (typeof message.content === 'string') return message;
  return { ...message, content: message.content.filter((part) => !part.type.startsWith('reasoning')) };
}

/** What the SDK shows a model of a value when the tool has no `toModelOutput`. */
export function defaultOutput(value: unknown): ToolOutput {
  return typeof value === 'string' ? { type: 'text', value } : { type: 'json', value: value ?? null };
}

export function errorText(error: unknown): string {
  if (error instanceof Error) return error.message;
  return typeof error === 'string' ? error : inspect(error);
}
