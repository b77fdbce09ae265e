# kubectl apply -k deploy/kubernetes, once the two secrets of docs/deployment.md exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [replicas.yaml, proxy.yaml]
configMapGenerator:
  - name: oplens-proxy
    files: [haproxy.cfg]
images:
  - name: oplens
    newName: registry.example.com/oplens # Where you pushed the image of deploy/container.
