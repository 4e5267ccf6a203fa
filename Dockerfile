# The full image has a compiler, for when SQLite's prebuilt addon cannot be downloaded.
FROM node:22-bookworm AS build
WORKDIR /source
COPY . .
# Installing also builds.
RUN npm ci --no-audit --no-fund
RUN npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && mkdir -p /app/bin /data \
 && mv package.json LICENSE node_modules dist examples samples /app \
 && ln -s ../dist/cli/main.js /app/bin/custody

FROM node:22-bookworm-slim
COPY --from=build /app /app
COPY --from=build --chown=1000:1000 /data /data
ENV PATH=/app/bin:$PATH CUSTODY_DATA=/data CUSTODY_HOST=0.0.0.0
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 4318
ENTRYPOINT ["custody"]
CMD ["serve"]
