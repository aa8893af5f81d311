// The stores that suites/peers.mjs compares. Each commits with WAL and `synchronous = FULL`, and loads only its own code.
//
// A store is `open(path)`, which gives `{prompt(text), reply(step), result(step), context(), close()}`. Every write is
// durable when it resolves, and `context()` gives what the next prompt is made from.
import { makeSession } from '../workload.mjs';

async function ledgerfold({ archives }) {
  const { encodeDefaultDurableToolResultOutput: project, Ledger } = await import('ledgerfold');
  const opening = makeSession({ events: 3 }).events[0].content;
  const route = { ...opening.route, providerStateIdentity: `sha256:${'0'.repeat(64)}` };
  return (path) => {
    const ledger = Ledger.open(path);
    const view = ledger.openView('s');
    let run;
    const prune = () => archives && ledger.prune('s', { runId: run.runId, mode: 'oversized', previewChars: 2000 });
    return {
      async prompt(text) {
        const turnId = crypto.randomUUID();
        [, run] = await Promise.all([
          run?.end('completed'),
          ledger.beginInvocation({ sessionId: 's', turnId, opening: { ...opening, route } }),
        ]);
        await run.append({ role: 'user', author: 'user', content: { kind: 'text', text } });
      },
      reply: ({ said, call }) =>
        Promise.all([...said, call].map((content) => run.append({ role: 'model', author: 'agent', content }))),
      result({ call: { id, name }, output }) {
        const content = { kind: 'function_response', id, name, result: output, modelProjection: project(output, 's') };
        return Promise.all([run.append({ role: 'tool', author: 'tool', content }), prune()]);
      },
      context: async () =>
        (
          await view.modelContext({
            route: { providerStateIdentity: route.providerStateIdentity, modelId: route.modelId },
          })
        ).events,
      close: () => ledger.close(),
    };
  };
}

async function openDurably() {
  const { default: Database } = await import('better-sqlite3');
  return (path) => {
    const database = new Database(path);
    database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    return database;
  };
}

/** With `rereads` it sees other processes' writes, as a view does. Without, it trusts its own array. */
async function rows({ rereads }) {
  const openDatabase = await openDurably();
  return (path) => {
    const database = openDatabase(path);
    database.exec(`CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, session TEXT, payload TEXT);
      CREATE INDEX IF NOT EXISTS by_session ON events (session)`);
    const insert = database.prepare("INSERT INTO events (session, payload) VALUES ('s', ?)");
    const select = database.prepare("SELECT payload FROM events WHERE session = 's' ORDER BY id").pluck();
    const read = () => select.all().map((payload) => JSON.parse(payload));
    const history = rereads ? undefined : read();
    const append = database.transaction((role, contents) => {
      for (const content of contents) {
        const event = { id: crypto.randomUUID(), ts: Date.now(), role, content };
        insert.run(JSON.stringify(event));
        history?.push(event);
      }
    });
    return {
      prompt: (text) => append('user', [{ kind: 'text', text }]),
      reply: ({ said, call }) => append('model', [...said, call]),
      result: ({ call: { id, name }, output }) =>
        append('tool', [{ kind: 'function_response', id, name, result: output }]),
      context: () => history ?? read(),
      close: () => database.close(),
    };
  };
}

/** As a graph with a `messages` channel uses it: a node's writes, then a checkpoint. The state stays in memory. */
async function langGraph() {
  const { AIMessage, HumanMessage, ToolMessage } = await import('@langchain/core/messages');
  const { emptyCheckpoint } = await import('@langchain/langgraph-checkpoint');
  const { SqliteSaver } = await import('@langchain/langgraph-checkpoint-sqlite');
  const openDatabase = await openDurably();
  return async (path) => {
    const saver = new SqliteSaver(openDatabase(path));
    let config = { configurable: { thread_id: 's', checkpoint_ns: '' } };
    const messages = (await saver.getTuple(config))?.checkpoint.channel_values.messages ?? [];
    async function add(message) {
      if (config.configurable.checkpoint_id)
        await saver.putWrites(config, [['messages', [message]]], crypto.randomUUID());
      const step = messages.push(message);
      const checkpoint = { ...emptyCheckpoint(), channel_values: { messages }, channel_versions: { messages: step } };
      config = await saver.put(config, checkpoint, { source: 'loop', step, parents: {} });
    }
    return {
      prompt: (text) => add(new HumanMessage(text)),
      reply: ({ said, call: { id, name, args } }) =>
        add(
          new AIMessage({
            content: said.map(({ kind, text }) => ({ type: kind, text })),
            tool_calls: [{ id, name, args }],
          }),
        ),
      result: ({ call, output }) =>
        add(
          new ToolMessage({
            tool_call_id: call.id,
            content: typeof output === 'string' ? output : JSON.stringify(output),
          }),
        ),
      context: () => messages,
      close: () => saver.db.close(),
    };
  };
}

/** `rounds` is low for the stores whose time grows with the square of the Session. */
export const STORES = {
  ledgerfold: { load: () => ledgerfold({ archives: true }), rounds: 5, isOurs: true },
  'ledgerfold, nothing archived': { load: () => ledgerfold({ archives: false }), rounds: 5, isOurs: true },
  'rows, history kept in memory': { load: () => rows({ rereads: false }), rounds: 5 },
  'rows, read again each step': { load: () => rows({ rereads: true }), rounds: 1 },
  'LangGraph checkpointer': { load: langGraph, rounds: 1 },
};
