# Build the image from ../compose/Dockerfile, and name it below. Then:
#   kubectl apply --filename .
#   kubectl exec --stdin --tty agent -- claude
# The cluster's network plugin must enforce NetworkPolicies.
apiVersion: v1
kind: Pod
metadata:
  name: agent
  labels: {app: agent}
spec:
  automountServiceAccountToken: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    fsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: agent
      image: registry.example.com/claude-code
      command: [sleep, infinity]
      env:
        - {name: HTTPS_PROXY, value: "http://proxy:3128"}
        - {name: https_proxy, value: "http://proxy:3128"}
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      resources:
        limits: {memory: 4Gi, cpu: "2"}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
        # Log in once. The login stays in the claim.
        - {name: state, mountPath: /home/node, subPath: home}
        - {name: state, mountPath: /workspace, subPath: workspace}
  volumes:
    - {name: scratch, emptyDir: {}}
    - {name: state, persistentVolumeClaim: {claimName: agent}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: agent}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}
---
# Nothing gets in, and only DNS and the proxy can be reached.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: agent}
spec:
  podSelector: {matchLabels: {app: agent}}
  policyTypes: [Ingress, Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app: proxy}}}]
      ports: [{port: 3128}]
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
