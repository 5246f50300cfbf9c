FROM node:24-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git \
 && rm -rf /var/lib/apt/lists/*
RUN npm install --global @anthropic-ai/claude-code
USER node
WORKDIR /workspace
