// Starts `prodsys lsp`, and starts it again when its settings change.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const settings = workspace.getConfiguration("prodsys");
  client = new LanguageClient(
    "prodsys",
    "prodsys",
    { command: settings.get("command"), args: ["lsp"] },
    {
      documentSelector: ["pddl-lite", "pddl", "hddl"].flatMap((language) =>
        ["file", "untitled"].map((scheme) => ({ language, scheme })),
      ),
      initializationOptions: { strict: settings.get("strict"), programs: settings.get("programs") },
    },
  );
  return client.start();
}

function stop() {
  return client?.isRunning() ? client.stop() : undefined;
}

exports.activate = (context) => {
  const restart = async (change) => {
    if (change.affectsConfiguration("prodsys")) {
      await stop();
      await start();
    }
  };
  context.subscriptions.push(workspace.onDidChangeConfiguration(restart));
  start().catch(() => {}); // the client shows the failure, and a new setting may mend it
};

exports.deactivate = stop;
