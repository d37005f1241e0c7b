# Two instances of one pipeline: whichever holds the lock in PostgreSQL publishes, and the other stands by.
# The Secret walmap holds DATABASE_URL, KAFKA_BROKERS and REGISTRY_URL. README.md shows how to build the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: walmap
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: walmap}
  # A new pod is ready once it has passed its check and stands by, so a broken mapping never replaces a working one.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: walmap}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: walmap}
      containers:
        - name: walmap
          image: registry.example.com/shop-events:1
          args: [run, --format, json]
          envFrom:
            - secretRef: {name: walmap}
          env:
            - {name: WALMAP_HTTP, value: ":9464"}
            - {name: WALMAP_STATE, value: /var/cache/walmap/state}
          ports:
            - {name: http, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/walmap}
      volumes:
        - {name: cache, emptyDir: {}}
---
# For Prometheus, which must also scrape the pods that are not ready.
apiVersion: v1
kind: Service
metadata:
  name: walmap
  labels: {app.kubernetes.io/name: walmap}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: walmap}
  ports:
    - {name: http, port: 9464, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: walmap
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: walmap}
