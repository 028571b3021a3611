FROM node:24-bookworm AS build
WORKDIR /source
COPY . .
RUN npm pack --pack-destination /tmp

FROM node:24-bookworm-slim
# What the sandbox needs. Add the toolchains that your repositories do.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs openssh-client ripgrep socat \
  && rm -rf /var/lib/apt/lists/*
# Under its usual path, an Ubuntu host may apply its own AppArmor profile to it, which is too strict for the sandbox.
RUN mv /usr/bin/bwrap /usr/local/bin/
COPY --from=build /tmp/drover-*.tgz /tmp/
RUN npm install --global /tmp/drover-*.tgz && rm /tmp/drover-*.tgz && install -d -o node -g node -m 700 /drover

USER node
ENV DROVER_HOME=/drover DROVER_HOST=0.0.0.0 DROVER_LOG=json MALLOC_MMAP_THRESHOLD_=32768
VOLUME /drover
EXPOSE 7433
HEALTHCHECK --interval=10s --start-period=30s \
  CMD ["node", "--eval", "fetch('http://127.0.0.1:7433/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["drover"]
CMD ["start"]
