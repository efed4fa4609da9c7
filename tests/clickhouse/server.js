// Serves chDB, a current ClickHouse engine without its network interfaces, over the part of the HTTP interface that
// `shaderlog forward` uses. It prints its port, and runs one statement at a time.
//
//   node server.js FOLDER

const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const zlib = require("node:zlib");
const { buffer } = require("node:stream/consumers");
const { Session } = require("chdb");

const NOT_SETTINGS = ["query", "query_id", "wait_end_of_query"];
const folder = process.argv[2];
const session = new Session(path.join(folder, "data"));

// With a `query` parameter, the body holds the rows of that INSERT. Otherwise it is the statement.
function statementOf(parameters, body) {
  if (!parameters.has("query")) return body.toString();
  const rows = path.join(folder, "rows");
  fs.writeFileSync(rows, body);
  return parameters.get("query").replace(/FORMAT \w+$/, (format) => `FROM INFILE '${rows}' ${format}`);
}

async function execute(parameters, body) {
  const settings = [...parameters].filter(([name]) => !NOT_SETTINGS.includes(name));
  try {
    for (const [name, value] of settings) session.query(`SET ${name} = '${value}'`);
    const result = await session.queryAsync(statementOf(parameters, body), { format: "TabSeparated" });
    return [200, result.bytes()];
  } catch (error) {
    return [500, error.message.replace(/^Query failed: /, "")];
  } finally {
    for (const [name] of settings) session.query(`SET ${name} = DEFAULT`);
  }
}

let last = Promise.resolve();
const server = http.createServer(async (request, response) => {
  const sent = await buffer(request);
  const body = request.headers["content-encoding"] === "gzip" ? zlib.gunzipSync(sent) : sent;
  last = last.then(() => execute(new URL(request.url, "http://localhost").searchParams, body));
  const [status, answer] = await last;
  response.writeHead(status).end(answer);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
