# The controller's image: docker build -t keelson:VERSION .
ARG BASE=node:24-trixie-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
# Without install scripts, ssh2 skips its optional addon, which would need a compiler.
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && node scripts/stage.js /opt/keelson && chmod -R a+rX /opt/keelson

FROM ${BASE}
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/*
# ssh, git and Node look their user up in the passwd file.
RUN groupadd --gid 10001 keelson && useradd --uid 10001 --gid 10001 --create-home keelson
COPY --from=build /opt/keelson /opt/keelson
RUN chmod 755 /opt/keelson/dist/keelson.js && ln -s /opt/keelson/dist/keelson.js /usr/local/bin/keelson
# By number, so that the kubelet can tell that it is not root.
USER 10001:10001
WORKDIR /home/keelson
# tini reaps what a killed run leaves behind.
ENTRYPOINT ["tini", "--", "keelson"]
CMD ["--help"]
