// Sessions of `shaderlog dap`. Run 1 has every thread of lights.comp, in which source[i] is i.
import assert from 'node:assert/strict';
import {mkdirSync, writeFileSync} from 'node:fs';
import {resolve} from 'node:path';
import test from 'node:test';
import {Client, SHADER, TEXT, lineOf, playing, valuesOf} from './client.mjs';

const at = (mark, more = {}) => ({line: lineOf(mark), ...more});
const thread = (number, more = {}) => ({run: 1, thread: number, ...more});
const placeOf = stop => [stop.reason, stop.line];

test('a launch hits a breakpoint that was set while the program ran', async t => {
  const client = await Client.for(t);
  await client.hitBreakpoint(playing('full.spv', {thread: 7}), {path: SHADER, line: lineOf('round')});
  assert.match(client.printed.stdout, /checksum/);
  assert.match(client.printed.console, /stored as run \d/);
});

test('breakpoints and configurationDone may come before the attach', async t => {
  const client = await Client.for(t);
  await client.initializeRequest();
  const [pending] = await client.breakAt([at('blank')]);
  assert.deepEqual([pending.verified, pending.reason], [false, 'pending']);
  await client.configurationDoneRequest();
  const changed = client.waitForEvent('breakpoint');
  const stop = await client.go('attach', thread('7'));
  const {breakpoint} = (await changed).body;
  assert.deepEqual([breakpoint.id, breakpoint.verified, breakpoint.line], [pending.id, true, lineOf('zero')]);
  assert.deepEqual([...placeOf(stop), stop.hitBreakpointIds], ['breakpoint', lineOf('zero'), [pending.id]]);
});

test('a program gets its folder, arguments and environment, and never the protocol', async t => {
  const client = await Client.for(t);
  const script = 'cat; printf "%s|%s|%s|%s|\\303" "$PWD" "$1" "$SET" "${HOME-gone}"; printf "\\251\\377" ; echo no >&2';
  await assert.rejects(
      client.launch({program: 'sh', args: ['-c', script, 'sh', 5], cwd: 'src', env: {SET: 'a b', HOME: null}, threads: 1}),
      /nothing was traced/);
  assert.equal(client.printed.stdout, `${resolve('src')}|5|a b|gone|é\ufffd`);
  assert.equal(client.printed.stderr, 'no\n');
  assert.match(client.printed.console, /'threads' is ignored; did you mean 'thread'/);
});

test('a wrong configuration is named, and the session goes on', async t => {
  const client = await Client.for(t);
  await client.initializeRequest();
  for (const [command, args, reason] of [
    ['launch', {}, /'program' is missing/],
    ['launch', {program: './absent'}, /absent: No such file/],
    ['launch', {program: 'true', args: 'a b'}, /'args' must be a list/],
    ['launch', {program: 'true', cwd: 'absent'}, /'cwd'.*isn't a folder/],
    ['launch', {program: 'true', check: 'colour'}, /colour/],
    ['launch', {program: 'true', thread: -1}, /thread/],
    ['launch', {program: 'true', run: 1}, /'run' is for attach/],
    ['attach', {run: 999}, /999/],
    ['attach', {run: 1, thread: {}}, /'thread' takes only/],
    ['attach', {run: 1, thread: 64}, /no trace of that invocation/],
    ['attach', {capture: 'full.spv'}, /can't import/],
    ['stackTrace', {threadId: 1}, /no trace yet/],
    ['readMemory', {}, /isn't supported/],
  ]) await assert.rejects(client.send(command, args), reason);
  await client.attachRequest({run: 1, local: [[3, 0], '5,0'], stopOnEntry: true});
  assert.deepEqual(placeOf(await client.go('configurationDone')), ['entry', lineOf('first')]);
  assert.equal(await client.value('thread'), '3');
});

test('pause ends a program, and opens its trace', async t => {
  const client = await Client.for(t);
  await client.initializeRequest();
  const waiting = client.assertOutput('stderr', 'waiting');
  const launched = client.launchRequest({
    program: 'sh', args: ['-c', '"$VKPLAY" full.spv 2>&1; echo waiting >&2; exec sleep 9999'], thread: [2, 3], stopOnEntry: true});
  await waiting;
  const {threads: [program]} = await client.ask('threads');
  await client.pauseRequest({threadId: program.id});
  await launched;
  await client.go('configurationDone');
  assert.equal(await client.value('thread'), '2');
});

test('an editor that shows progress has its launch answered while the program runs', async t => {
  const client = await Client.for(t);
  await client.initializeRequest({adapterID: 'shaderlog', supportsProgressReporting: true});
  await Promise.all([client.waitForEvent('progressStart'), client.assertOutput('stdout', 'waiting'),
                     client.launchRequest({program: 'sh', args: ['-c', 'echo waiting; exec sleep 9999']})]);
  await Promise.all([client.waitForEvent('progressEnd'), client.waitForEvent('terminated'), client.pauseRequest({threadId: 1})]);
  assert.match(client.printed.important, /nothing was traced/);
});

test('it steps both ways, by lines and by instructions', async t => {
  const client = await Client.for(t);
  await client.begin(thread(7), [at('round', {condition: 'i == 1'})]);
  assert.equal(await client.value('sum'), '8');
  const inside = await client.go('stepIn');
  assert.deepEqual(inside.frames.map(frame => [frame.name, frame.line, frame.source.path]),
                   [['shade', lineOf('product'), SHADER], ['main', lineOf('round'), SHADER]]);
  assert.equal(await client.value('i', 'hover', inside.frames[1]), '1');
  assert.deepEqual(placeOf(await client.go('next')), ['step', lineOf('return')]);
  assert.equal(await client.value('lit * 2'), '4');
  assert.equal((await client.go('stepBack')).line, lineOf('product'));

  const address = stop => BigInt(stop.frames[0].instructionPointerReference);
  const first = await client.go('next', {granularity: 'instruction'});
  assert.ok(address(await client.go('stepIn', {granularity: 'instruction'})) > address(first));
  assert.equal(address(await client.go('stepBack', {granularity: 'instruction'})), address(first));
  const {instructions} = await client.ask('disassemble', {
    memoryReference: first.frames[0].instructionPointerReference, instructionOffset: -500, instructionCount: 510});
  assert.deepEqual([instructions.length, instructions[0].presentationHint], [510, 'invalid']);
  assert.deepEqual([BigInt(instructions[500].address), instructions[500].line], [address(first), lineOf('product')]);
  assert.ok(instructions.slice(500).some(row => row.instruction.includes('OpFMul')));

  await client.go('stepOut');
  assert.equal((await client.children((await client.scopes()).Locals))['(returned)'].value, '10');
  assert.equal((await client.go('evaluate', {expression: 'reverse-step', context: 'repl'})).line, lineOf('return'));
  assert.deepEqual(placeOf(await client.go('reverseContinue')), ['breakpoint', lineOf('round')]);
  assert.deepEqual(placeOf(await client.go('reverseContinue')), ['entry', lineOf('first')]);
});

test('variables nest, come in pages, and are shown across lanes', async t => {
  const client = await Client.for(t);
  const panic = await client.begin({run: 1}, [at('round', {condition: 'thread == 43 && i == 2'})]);
  assert.deepEqual(placeOf(panic), ['exception', lineOf('panic')]);
  await client.go('continue');
  const {threads} = await client.ask('threads');
  assert.equal(threads.length, 32);
  assert.equal(threads.find(({id}) => id === client.stop_.threadId).name, 'thread 43');

  const scopes = await client.scopes();
  const locals = await client.children(scopes.Locals);
  const light = await client.children(locals.light);
  assert.deepEqual(valuesOf(light), {colour: '(43, 44, 45)', power: '2'});
  const {y} = await client.children(light.colour);
  assert.deepEqual([y.value, y.type, await client.value(y.evaluateName)], ['44', 'f32', '44']);
  assert.equal(locals.squares.indexedVariables, 40);
  assert.deepEqual(valuesOf(await client.children(locals.squares, {filter: 'indexed', start: 38, count: 5})),
                   {'[38]': '1444', '[39]': '1521'});
  assert.deepEqual(await client.children(locals.squares, {filter: 'named'}), {});
  assert.equal((await client.children(scopes.Globals)).gl_LocalInvocationIndex.value, '43');

  const {sum} = await client.children(scopes.Lanes);
  assert.equal(sum.indexedVariables, 64);
  assert.deepEqual(valuesOf(await client.children(sum, {start: 62})), {'thread 62': '<doesn\'t get here>', 'thread 63': '130'});
  assert.match(await client.value('why light.colour.y', 'repl'), /source\[43\] = 43/);
  await assert.rejects(client.value('absent', 'hover'), /no variable 'absent'/);

  const other = threads.find(({name}) => name === 'thread 47').id;
  assert.equal(await client.value('x', 'watch', (await client.ask('stackTrace', {threadId: other})).stackFrames[0]), '47');
  assert.equal((await client.go('next', {threadId: other})).threadId, other);
  await assert.rejects(client.children(locals.light), /no variable \d+ at this stop/);
  await client.go('evaluate', {expression: 'thread 3', context: 'repl'});
  assert.deepEqual([await client.value('id'), await client.value('thread % 2', 'repl')], ['3', '1']);
});

test('function breakpoints and data breakpoints stop, and bad ones say why', async t => {
  const client = await Client.for(t);
  await client.begin(thread(7), [at('ratio'), at('first', {condition: '1 +'}), {line: 999}, {line: 0}]);
  assert.deepEqual(client.breakpoints.map(one => [one.verified, 'message' in one]),
                   [[true, false], [false, true], [false, true], [false, true]]);
  const {variablesReference} = (await client.scopes()).Locals;
  await client.children({variablesReference});
  const {dataId} = await client.ask('dataBreakpointInfo', {variablesReference, name: 'sum'});
  await client.ask('setDataBreakpoints', {breakpoints: [{dataId}]});
  const change = await client.go('reverseContinue');
  assert.deepEqual([...placeOf(change), change.description],
                   ['data breakpoint', lineOf('round'), 'the value goes from 30 to 18']);
  await client.ask('setDataBreakpoints', {breakpoints: []});

  const {breakpoints} = await client.ask('setFunctionBreakpoints', {breakpoints: [{name: 'shade', condition: 'k == 0'}, {name: 'x'}]});
  assert.deepEqual(breakpoints.map(one => one.verified), [true, false]);
  assert.deepEqual(placeOf(await client.go('reverseContinue')), ['function breakpoint', lineOf('product')]);
  assert.equal(await client.value('k'), '0');
});

test('continue visits each thread, stops at the end, and only then terminates', async t => {
  const client = await Client.for(t);
  await client.begin({capture: 'two.shaderlog'}, [at('last'), at('round', {logMessage: '{i}: {light.colour.xy}!'})]);
  assert.equal(await client.value('id'), '1');
  await client.go('continue');
  assert.equal(await client.value('id'), '2');
  assert.equal(client.printed.stdout, ['thread 1: 0: (1, 2)!', 'thread 1: round 0', 'thread 2: 0: (2, 3)!', 'thread 2: round 0',
                                       'thread 2: 1: (2, 3)!', 'thread 2: round 1', ''].join('\n'));
  const end = await client.go('continue');
  assert.deepEqual([end.reason, end.description], ['end', 'the end of the trace: the invocation has returned']);
  assert.equal(await client.value('sum'), '8');
  assert.deepEqual(placeOf(await client.go('reverseContinue')), ['breakpoint', lineOf('last')]);
  await client.go('continue');
  await Promise.all([client.waitForEvent('terminated'), client.continueRequest({threadId: end.threadId})]);
});

test('findings and panics are exceptions, each with its own switch', async t => {
  const client = await Client.for(t);
  const finding = await client.begin(playing('full.spv', {thread: '8..9', check: ['nan']}));
  assert.deepEqual(placeOf(finding), ['exception', lineOf('ratio')]);
  const nan = await client.ask('exceptionInfo', {threadId: finding.threadId});
  assert.equal(nan.exceptionId, 'nan');
  assert.match(nan.description, /NaN/);
  await client.setExceptionBreakpointsRequest({filters: ['panics']});
  assert.equal((await client.go('reverseContinue')).reason, 'entry');
  const panic = await client.go('continue');
  assert.deepEqual(placeOf(panic), ['exception', lineOf('panic')]);
  assert.match((await client.ask('exceptionInfo', {threadId: panic.threadId})).description, /thread 9/);
  await client.setExceptionBreakpointsRequest({filters: []});
  assert.equal((await client.go('reverseContinue')).reason, 'entry');
  assert.equal((await client.go('continue')).reason, 'end');
});

test('lines may count from 0', async t => {
  const client = await Client.for(t);
  await client.initializeRequest({adapterID: 'shaderlog', linesStartAt1: false, columnsStartAt1: false});
  await client.attachRequest(thread(7));
  assert.equal((await client.breakAt([{line: lineOf('second') - 1}]))[0].line, lineOf('second') - 1);
  const {frames: [frame]} = await client.go('configurationDone');
  assert.deepEqual([frame.line, frame.column, await client.value('id')], [lineOf('second') - 1, 0, '7']);
});

// full.spv was compiled as /elsewhere/shaders/lights.comp.
test('a file is found by its name and text, and otherwise comes from the module', async t => {
  for (const [folder, text] of [['edited', '\n' + TEXT], ['windows', '\ufeff' + TEXT.replaceAll('\n', '\r\n')]]) {
    mkdirSync(folder);
    writeFileSync(`${folder}/lights.comp`, text);
  }
  const found = await (await Client.for(t)).begin(thread(7, {sourceFolders: ['edited', 'windows'], stopOnEntry: true}));
  assert.deepEqual(found.frames[0].source, {name: 'lights.comp', path: resolve('windows/lights.comp')});

  const client = await Client.for(t);
  const {frames: [{source}]} = await client.begin(thread(7, {cwd: 'edited', stopOnEntry: true}));
  const {content} = await client.ask('source', {source, sourceReference: source.sourceReference});
  assert.equal(content.trim(), TEXT.trim());
  assert.match(client.printed.console, /isn't the text that the shader was compiled from/);
  assert.equal((await client.breakAt([at('second')], {path: resolve('edited/lights.comp')}))[0].verified, false);
  await client.breakAt([at('ratio')], source);
  assert.deepEqual(placeOf(await client.go('continue')), ['breakpoint', lineOf('ratio')]);
});

test('inlined calls are frames', async t => {
  const client = await Client.for(t);
  const {frames} = await client.begin(playing('inlined.spv', {thread: 7}), [at('return')]);
  assert.deepEqual(frames.map(frame => [frame.name, frame.line]), [['shade [inlined]', lineOf('return')], ['main', lineOf('round')]]);
});

test('a shader without lines is stepped in its disassembly', async t => {
  const client = await Client.for(t);
  const {frames: [{source}]} = await client.begin(playing('bare.spv', {thread: 7, stopOnEntry: true}));
  assert.match((await client.breakAt([at('ratio')]))[0].message, /no line information/);
  const rows = (await client.ask('source', {sourceReference: source.sourceReference})).content.split('\n');
  const line = rows.findIndex(row => row.includes('OpFDiv')) + 1;
  await client.breakAt([{line}], source);
  assert.deepEqual(placeOf(await client.go('continue')), ['breakpoint', line]);
  assert.equal((await client.go('next')).line, line + 1);
  assert.equal(await client.value(rows[line - 1].split(' ')[0]), '-30');
});

test('any bytes in names give valid JSON', async t => {
  const client = await Client.for(t);
  await client.begin(playing('odd_names.spv', {thread: 7}));
  const {light} = await client.children((await client.scopes()).Locals);
  const members = Object.values(await client.children(light));
  assert.deepEqual(members.map(({evaluateName}) => evaluateName), ['light.colour', 'light.\ufffd"\n\x1b\\']);
  assert.ok(members.every(({name}) => /^[ -~]+$/.test(name)));
});

test('a trace that was cut short says so, and can be stepped', async t => {
  const client = await Client.for(t);
  const end = await client.begin(playing('long.spv', {thread: 0, env: {SHADERLOG_BUFFER_SIZE: '64K'}}));
  assert.match(end.description, /cut short here: log memory was full/);
  assert.equal((await client.go('stepBack')).reason, 'step');
});
