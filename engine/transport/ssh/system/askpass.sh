#!/bin/sh
# ssh runs this to put a question. The answer comes from Keelson, over a socket in a private folder.
NODE_OPTIONS= exec "$KEELSON_ASKPASS_NODE" -e '
  const { KEELSON_ASKPASS_SOCKET, SSH_ASKPASS_PROMPT = "" } = process.env;
  require("node:net").connect(KEELSON_ASKPASS_SOCKET).end(`${SSH_ASKPASS_PROMPT}:${process.argv[1]}`).pipe(process.stdout);
' -- "$1"
