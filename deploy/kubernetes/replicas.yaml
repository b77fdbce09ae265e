apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: oplens-store
spec:
  accessModes: [ReadWriteMany] # It must support flock across nodes, as NFS 4 and CephFS do.
  resources:
    requests: {storage: 100Gi} # The store's budget, and room for the uploads that are running.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: oplensd
spec:
  selector:
    matchLabels: {app: oplensd}
  template:
    metadata:
      labels: {app: oplensd}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45 # More than the drain's delay and timeout together.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: oplensd
          image: oplens:0.1.0
          args:
            - --listen=0.0.0.0:50051
            - --store=/var/lib/oplens
            - --store-budget=60GB
            - --memory-budget=2GB
            - --tls-cert=/etc/oplens/tls/tls.crt
            - --tls-key=/etc/oplens/tls/tls.key
            - --tokens=/etc/oplens/tokens/tokens
            - --metrics=0.0.0.0:9090
            - --insecure-metrics
            - --drain-delay=5
            - --drain-timeout=30
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9090}
          # Kubernetes's gRPC probes cannot use TLS.
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 3Gi} # Above 1.25 times the memory budget, plus the idle size.
            limits: {cpu: "4", memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/oplens}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/oplens/tls, readOnly: true}
            - {name: tokens, mountPath: /etc/oplens/tokens, readOnly: true}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: oplens-store}
        - name: tmp
          emptyDir: {}
        - name: tls
          secret: {secretName: oplens-tls, defaultMode: 0440}
        - name: tokens
          secret: {secretName: oplens-tokens, defaultMode: 0440}
---
# Headless, so that the proxy finds each replica.
apiVersion: v1
kind: Service
metadata:
  name: oplens-replicas
spec:
  clusterIP: None
  selector: {app: oplensd}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: oplensd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: oplensd}
  minReplicas: 2
  maxReplicas: 16 # As many as haproxy.cfg has slots for.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: oplensd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: oplensd}
