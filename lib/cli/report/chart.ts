/** The running totals of raw and effective tokens, as an SVG of a size that does not grow with the Session. */

import { counted, grouped } from '../text.js';
import type { Weight } from './facts.js';
import { type Html, html } from './html.js';

const [WIDTH, HEIGHT] = [1040, 250];
const [LEFT, RIGHT, TOP, BOTTOM] = [72, WIDTH - 24, 12, HEIGHT - 42];
const POINTS_MAX = 1000;

/** Round numbers from 0 that reach `max`. */
function ticks(max: number): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(max / 5, 1)));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 5 >= max) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(max / step), 1) + 1 }, (_, index) => index * step);
}

export function chart(weights: Weight[]): Html {
  const stride = Math.ceil(weights.length / POINTS_MAX);
  const points = [{ events: 0, raw: 0, effective: 0 }];
  const total = { ...points[0] };
  for (const weight of weights) {
    total.raw += weight.raw;
    total.effective += weight.effective;
    if (++total.events % stride === 0 || total.events === weights.length) points.push({ ...total });
  }
  const levels = ticks(Math.max(total.raw, total.effective));
  const x = (events: number) => Math.round(10 * (LEFT + ((RIGHT - LEFT) * events) / total.events)) / 10;
  const y = (tokens: number) => Math.round(10 * (BOTTOM - ((BOTTOM - TOP) * tokens) / levels[levels.length - 1])) / 10;
  const series = (name: 'raw' | 'effective') => {
    const line = points.map((point) => `${x(point.events)},${y(point[name])}`).join(' ');
    return html`<g class="${name}"><polygon points="${line} ${RIGHT},${BOTTOM}"/><polyline points="${line}"/></g>`;
  };
  const label = `Over ${counted(total.events, 'event')}, raw tokens reach ${grouped(total.raw)} and effective tokens ${grouped(total.effective)}`;
  return html`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${label}">
${levels.map(
  (level) =>
    html`<line x1="${LEFT}" x2="${RIGHT}" y1="${y(level)}" y2="${y(level)}"/>
<text x="${LEFT - 8}" y="${y(level) + 4}" text-anchor="end">${grouped(level)}</text>`,
)}
${ticks(total.events)
  .filter((events) => events <= total.events)
  .map((events) => html`<text x="${x(events)}" y="${BOTTOM + 18}" text-anchor="middle">${grouped(events)}</text>`)}
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 4}" text-anchor="middle">events of the history</text>
${series('raw')}${series('effective')}
</svg>`;
}
