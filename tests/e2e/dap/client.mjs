// Microsoft's test client for debug adapters, with shorthands. test_dap.py prepares the folder that this runs in.
import {readFileSync} from 'node:fs';
import {resolve} from 'node:path';
import {DebugClient} from '@vscode/debugadapter-testsupport';

export const SHADER = resolve('src/lights.comp');
export const TEXT = readFileSync(SHADER, 'utf8');

// The number of the line that ends with '// MARK'.
export const lineOf = mark => TEXT.split('\n').findIndex(line => line.endsWith(`// ${mark}`)) + 1;

export const playing = (module, more = {}) => ({program: process.env.VKPLAY, args: [module], ...more});

export class Client extends DebugClient {
  // It disconnects when the test ends.
  static async for(test) {
    const client = new Client(process.env.SHADERLOG, 'dap', 'shaderlog');
    client.defaultTimeout = 1000 * process.env.TIMEOUT;
    client.printed = {};
    client.on('output', ({body}) => client.printed[body.category] = (client.printed[body.category] ?? '') + body.output);
    await client.start();
    test.after(() => client.stop());
    return client;
  }

  async ask(command, args) {
    return (await this.send(command, args)).body;
  }

  // Sends a request that leads to a stop, and returns the stop with its stack.
  async go(command, args = {}) {
    const stopped = new Promise(done => this.once('stopped', done));
    await this.send(command, {threadId: this.stop_?.threadId, ...args});
    const {body} = await stopped;
    const {stackFrames: frames} = await this.ask('stackTrace', {threadId: body.threadId});
    return this.stop_ = {...body, frames, line: frames[0].line};
  }

  // Launches or attaches, sets the breakpoints, and returns the first stop.
  async begin(configuration, breakpoints = [], path = SHADER) {
    await this.initializeRequest();
    await this.send(configuration.program ? 'launch' : 'attach', configuration);
    if (breakpoints.length > 0) await this.breakAt(breakpoints, {path});
    return this.go('configurationDone');
  }

  async breakAt(breakpoints, source = {path: SHADER}) {
    return this.breakpoints = (await this.ask('setBreakpoints', {source, breakpoints})).breakpoints;
  }

  async value(expression, context = 'watch', frame = this.stop_.frames[0]) {
    return (await this.ask('evaluate', {expression, context, frameId: frame.id})).result;
  }

  async scopes(frame = this.stop_.frames[0]) {
    return byName((await this.ask('scopes', {frameId: frame.id})).scopes);
  }

  async children({variablesReference}, page = {}) {
    return byName((await this.ask('variables', {variablesReference, ...page})).variables);
  }
}

const byName = list => Object.fromEntries(list.map(item => [item.name, item]));

export const valuesOf = children => Object.fromEntries(Object.values(children).map(({name, value}) => [name, value]));
