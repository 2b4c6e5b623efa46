// A proxy that wants a login, takes every name for TARGET's, and prints what it is asked.
import { createServer, request } from "node:http";
import { connect } from "node:net";

const { LISTEN, TARGET, LOGIN } = process.env;

function admits({ method, url, headers }) {
  const admitted = headers["proxy-authorization"] === `Basic ${Buffer.from(LOGIN).toString("base64")}`;
  console.log(admitted ? method : "refused", url);
  return admitted;
}

createServer((asked, answer) => {
  if (!admits(asked)) return answer.writeHead(407).end();
  const { port, pathname: path } = new URL(asked.url);
  request({ host: TARGET, port, path }, (reply) =>
    reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
  )
    .on("error", () => answer.destroy())
    .end();
})
  .on("connect", (asked, client) => {
    client.on("error", () => {});
    if (!admits(asked)) return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const server = connect(Number(asked.url.split(":")[1]), TARGET).on("error", () => client.destroy());
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(server).pipe(client);
  })
  .listen(3128, LISTEN, () => console.log("listening"));
