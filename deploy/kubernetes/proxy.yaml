apiVersion: apps/v1
kind: Deployment
metadata:
  name: oplens-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: oplens-proxy}
  template:
    metadata:
      labels: {app: oplens-proxy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        fsGroup: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:2.6
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: OPLENS_BIND, value: ":50051"}
            - {name: OPLENS_TLS, value: /etc/oplens/tls}
            - {name: OPLENS_SERVICE, value: "oplens-replicas.$(NAMESPACE).svc.cluster.local"}
          ports:
            - {name: grpc, containerPort: 50051}
          readinessProbe:
            tcpSocket: {port: grpc}
          livenessProbe:
            tcpSocket: {port: grpc}
          resources:
            requests: {cpu: 200m, memory: 256Mi}
            limits: {cpu: "2", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy, readOnly: true}
            - {name: tls, mountPath: /etc/oplens/tls, readOnly: true}
      volumes:
        - name: config
          configMap: {name: oplens-proxy}
        - name: tls
          secret: {secretName: oplens-tls, defaultMode: 0440}
---
# What clients connect to.
apiVersion: v1
kind: Service
metadata:
  name: oplens
spec:
  selector: {app: oplens-proxy}
  ports:
    - {name: grpc, port: 50051}
