/** Builds markup in which every value is text unless it is markup already. */

import { grouped, inert } from '../text.js';

export class Html {
  constructor(readonly text: string) {}
}

type Value = Html | string | number | undefined | false | Value[];

function spelled(value: Value): string {
  if (value instanceof Html) return value.text;
  if (Array.isArray(value)) return value.map(spelled).join('');
  if (typeof value === 'number') return String(value);
  return inert(value || '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (parts: TemplateStringsArray, ...values: Value[]): Html =>
  new Html(String.raw({ raw: parts }, ...values.map(spelled)));

export const numberCell = (number?: number): Html =>
  html`<td class="number">${number === undefined ? '' : grouped(number)}</td>`;
