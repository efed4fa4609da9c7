// Tells VS Code how to start `shaderlog dap`, which does all the work.
const {execFile} = require('node:child_process');
const {promisify} = require('node:util');
const vscode = require('vscode');

async function createDebugAdapterDescriptor(session) {
  const folder = session.workspaceFolder?.uri;
  const command = vscode.workspace.getConfiguration('shaderlog', folder).get('path');
  const options = {cwd: folder?.fsPath};
  // Otherwise a missing or older command would end the session with no word of why.
  await promisify(execFile)(command, ['dap', '--help'], options).catch(error => {
    throw new Error(`Can't run '${command} dap': ${error.stderr?.trim() || error.code}. ` +
                    'Put shaderlog on the PATH, or name it in the setting shaderlog.path.');
  });
  return new vscode.DebugAdapterExecutable(command, ['dap'], options);
}

exports.activate = context => {
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory('shaderlog', {createDebugAdapterDescriptor}));
};
