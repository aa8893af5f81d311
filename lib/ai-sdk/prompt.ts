/** Assembles a prompt in which every call is followed by its result, and no result lacks its call. */

import type { Piece } from './parts.js';
import type { Message, Part, ToolOutput } from './sdk.js';

const NO_RESULT: ToolOutput = {
  type: 'error-text',
  value: 'No result was recorded. The tool may or may not have run.',
};

type Parts = Message & { content: Part[] };

/** A call that has no result yet. */
export interface OpenCall {
  part: Part;
  /** Its request for approval, with the parsed call as `call`, and the answer to it. */
  request?: Part;
  response?: Part;
  message: Parts;
  /** The message that takes its result, and where. Unused if the provider runs the tool. */
  results: Parts | undefined;
  place: number;
  /** The turn that made the call, or the latest whose input answered another. A provider answers in no other. */
  turnId: string;
  /** How many cuts lay before it. */
  cuts: number;
}

/** A place where the history can be parted with no call on one side and its result on the other. */
export interface Cut {
  afterEventId: string;
  next: Message;
}

export interface Prompt {
  messages: Message[];
  cuts: Cut[];
  /** The calls that can still be answered: nobody has spoken since. */
  waiting: OpenCall[];
}

/** Takes a history piece by piece, so that a step pays only for what is new. */
export class Assembly {
  private readonly messages: Message[] = [];
  private readonly cuts: Cut[] = [];
  /** The calls of the model's latest message. Ids are reused, so a result belongs to the first of these that has its id. */
  private open: OpenCall[] = [];
  /** Calls that the provider runs. It may answer them some steps later. */
  private deferred: OpenCall[] = [];
  private current: Parts | undefined;
  private results: Parts | undefined;
  private previous: Piece | undefined;
  private speaker: Message['role'] | undefined;

  add(piece: Piece): void {
    const { part } = piece;
    if (piece.role === 'tool') for (const call of this.deferred) call.turnId = piece.turnId;
    if (part.type === 'tool-approval-request') this.requestApproval(part);
    else if (part.type === 'tool-approval-response') this.answerApproval(part);
    else if (part.type === 'tool-result') this.addResult(piece);
    else if (part.type === 'tool-call') this.addCall(piece, this.say(piece));
    else if (piece.role === 'system') this.instruct(piece);
    else if (piece.role !== 'tool') this.say(piece);
    this.previous = piece;
  }

  /** The prompt for a step of that turn. */
  prompt(turnId: string | undefined): Prompt {
    const waiting = this.speaker === 'assistant' ? [...this.open, ...this.deferred] : [];
    for (const call of this.open) answerForNow(call);
    // They are left out and not yet withdrawn, since the turn's input may still come.
    const abandoned = this.deferred.filter((call) => isAbandoned(call, turnId));
    return { messages: abandoned.reduce(without, this.messages.slice()), cuts: this.cuts, waiting };
  }

  private say({ role, turnId, stepId, part, messageOptions }: Piece): Parts {
    if (this.current?.role !== role || this.previous?.stepId !== stepId) this.current = this.beginMessage(role, turnId);
    this.current.content.push(part);
    if (messageOptions) this.current.providerOptions = messageOptions;
    return this.current;
  }

  /** A system message holds a string, not parts. */
  private instruct({ turnId, part, messageOptions }: Piece): void {
    Object.assign(this.beginMessage('system', turnId), { content: part.text, providerOptions: messageOptions });
    this.current = undefined;
  }

  private beginMessage(role: Message['role'], turnId: string): Parts {
    if (role === 'assistant') for (const call of this.open.splice(0)) answerForNow(call);
    for (const call of this.deferred.splice(0)) {
      if (role === 'assistant' && !isAbandoned(call, turnId)) this.deferred.push(call);
      else if (!call.response) this.withdraw(call);
    }
    const message: Parts = { role, content: [] };
    if (this.previous && this.deferred.length === 0)
      this.cuts.push({ afterEventId: this.previous.eventId, next: message });
    this.messages.push(message);
    this.results = undefined;
    this.speaker = role;
    return message;
  }

  /** The tool message that follows the current one. */
  private resultsMessage(): Parts {
    if (!this.results) {
      this.results = { role: 'tool', content: [] };
      this.messages.push(this.results);
    }
    return this.results;
  }

  /** Keeps a place for the result, so that results stand in the order of their calls however they arrive. */
  private addCall({ part, turnId }: Piece, message: Parts): void {
    const results = part.providerExecuted ? undefined : this.resultsMessage();
    const place = results ? results.content.push(part) - 1 : -1;
    (results ? this.open : this.deferred).push({ part, message, results, place, turnId, cuts: this.cuts.length });
  }

  private addResult(piece: Piece): void {
    const { part, role, messageOptions } = piece;
    const own = role === 'tool' ? take(this.open, part) : undefined;
    if (own?.results) {
      own.results.content[own.place] = part;
      if (messageOptions) own.results.providerOptions = messageOptions;
      if (this.cuts.length > own.cuts) this.cuts.length = own.cuts;
      this.current = undefined;
      return;
    }
    const providers = this.deferred.find((call) => call.part.toolCallId === part.toolCallId);
    if (!providers) return;
    providers.turnId = piece.turnId;
    // A provider takes back only results that it made, so one from recovery retires the call.
    if (role === 'assistant') this.say(piece);
    else if (!providers.response) this.withdraw(providers);
    take(this.deferred, part);
  }

  private withdraw({ message, part }: OpenCall): void {
    message.content.splice(message.content.indexOf(part), 1);
    if (message.content.length > 0) return;
    this.messages.splice(this.messages.lastIndexOf(message), 1);
    this.current = undefined;
  }

  private requestApproval(request: Part): void {
    const call = [...this.open, ...this.deferred].find(({ part }) => part.toolCallId === request.toolCallId);
    if (call) call.request = request;
  }

  private answerApproval(response: Part): void {
    const call = [...this.open, ...this.deferred].find(({ request }) => request?.approvalId === response.approvalId);
    if (!call) return;
    call.response = response;
    if (call.part.providerExecuted) this.resultsMessage().content.push({ ...response, providerExecuted: true });
  }
}

/** Whether a provider's call was left behind by another turn, with no approval that would have it run. */
function isAbandoned(call: OpenCall, turnId: string | undefined): boolean {
  return call.turnId !== turnId && !call.response;
}

function without(messages: Message[], { part }: OpenCall): Message[] {
  return messages.flatMap((message) => {
    if (typeof message.content === 'string' || !message.content.includes(part)) return message;
    return message.content.length > 1 ? { ...message, content: message.content.filter((other) => other !== part) } : [];
  });
}

/** Fills the place of a result that has not come. */
function answerForNow({ part, request, response, results, place }: OpenCall): void {
  const output = request && !response?.approved ? { type: 'execution-denied', reason: response?.reason } : NO_RESULT;
  if (results)
    results.content[place] = { type: 'tool-result', toolCallId: part.toolCallId, toolName: part.toolName, output };
}

function take(calls: OpenCall[], result: Part): OpenCall | undefined {
  const index = calls.findIndex(({ part }) => part.toolCallId === result.toolCallId);
  return index < 0 ? undefined : calls.splice(index, 1)[0];
}
