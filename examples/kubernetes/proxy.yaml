apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: proxy}}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 13
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: proxy
          image: ubuntu/squid
          command: [squid, -N, -f, /etc/allowlist/squid.conf]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            limits: {memory: 256Mi, cpu: "1"}
          volumeMounts:
            - {name: allowlist, mountPath: /etc/allowlist, readOnly: true}
      volumes:
        - {name: allowlist, configMap: {name: allowlist}}
---
apiVersion: v1
kind: Service
metadata: {name: proxy}
spec:
  selector: {app: proxy}
  ports: [{port: 3128}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: allowlist}
data:
  squid.conf: |
    # The only hosts that the agent can reach, and only over HTTPS. Each is also a place to send data to.
    acl allowed dstdomain -n api.anthropic.com console.anthropic.com claude.ai platform.claude.com
    acl allowed dstdomain -n registry.npmjs.org
    acl tunnel method CONNECT
    acl https port 443
    http_access allow tunnel https allowed
    http_access deny all

    http_port 3128

    # Write nothing to the read-only root.
    cache deny all
    pid_filename none
    pinger_enable off
    access_log stdio:/dev/stdout
    cache_log /dev/null
    logfile_rotate 0
    max_filedescriptors 4096
