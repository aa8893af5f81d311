import { html } from './html.js';

export const STYLE = html`
:root { color-scheme: light dark; --ink: #1c2430; --soft: #5b6675; --rule: #e0e4ea; --paper: #fff; --card: #f5f7fa;
  --raw: #b45f06; --effective: #1668c1; --good: #17703f; --bad: #b3261e }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e5e9ef; --soft: #9ba6b4; --rule: #323a45; --paper: #14181e; --card: #1d232b;
    --raw: #eda552; --effective: #6cb0f5; --good: #62c88f; --bad: #f58b83 }
}
body { max-width: 1040px; margin: 24px auto; padding: 0 24px; font: 14px/1.45 system-ui, sans-serif;
  color: var(--ink); background: var(--paper) }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere }
h2 { margin: 24px 0 6px; font-size: 16px }
p { margin: 4px 0; color: var(--soft) }
code { font: 12px ui-monospace, monospace }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 10px; margin: 16px 0 0 }
dl div, [role=alert] { padding: 10px 14px; border-radius: 8px; background: var(--card) }
[role=alert] { margin-top: 16px; border-left: 4px solid var(--bad); color: inherit }
dt, th, small { color: var(--soft); font-size: 12px }
dd { margin: 0; font-size: 22px; font-weight: 600 }
svg { display: block; width: 100% }
svg line { stroke: var(--rule) }
svg text { fill: var(--soft); font-size: 12px }
polygon { fill: currentColor; opacity: .12 }
polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
.scroll { overflow-x: auto }
table { width: 100%; min-width: 760px; border-collapse: collapse; table-layout: fixed }
th, td { padding: 5px 12px 5px 0; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: baseline;
  overflow-wrap: anywhere }
ul { margin: 0; padding: 0; list-style: none }
li small { display: block }
summary { padding: 6px 0; color: var(--effective); cursor: pointer }
.number { text-align: right; font-variant-numeric: tabular-nums }
.raw, .open { color: var(--raw) }
.effective, .archived, .replaced { color: var(--effective) }
.completed, .applied { color: var(--good) }
.failed, .withheld, .refused, .missing { color: var(--bad) }
`;
