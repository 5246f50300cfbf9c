FROM node:24-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git \
 && rm -rf /var/lib/apt/lists/*
RUN npm install --global @anthropic-ai/claude-code
# A new volume takes its owner from the folder in the image.
RUN install --directory --owner node --group node /workspace
USER node
WORKDIR /workspace
CMD ["claude"]
