// Tells VS Code how to start `shaderlog dap`, which does all the work.
const vscode = require('vscode');

exports.activate = context => {
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory('shaderlog', {
    createDebugAdapterDescriptor(session) {
      const folder = session.workspaceFolder?.uri;
      const command = vscode.workspace.getConfiguration('shaderlog', folder).get('path');
      return new vscode.DebugAdapterExecutable(command, ['dap'], {cwd: folder?.fsPath});
    },
  }));
};
