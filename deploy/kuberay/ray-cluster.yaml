# One Duiyi in front of GPU workers. It needs the KubeRay operator, and:
#   docker build -f deploy/Dockerfile.cuda --build-arg EXTRAS=ray -t duiyi:ray .
#   kubectl create secret generic duiyi --from-literal=api-key=... --from-literal=ray-token=...
# Every pod runs that one image, since Ray and Duiyi must be of the same versions throughout.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: duiyi
spec:
  headGroupSpec:
    rayStartParams: {num-cpus: "0", num-gpus: "0", include-dashboard: "false", disable-usage-stats: "true"}
    template:
      spec:
        containers:
          - name: head
            image: duiyi:ray
            env:
              # The image asks for every GPU of its machine, whatever the pod's limits say.
              - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              - &no-statistics {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - &mode {name: RAY_AUTH_MODE, value: token}
              - &token {name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: duiyi, key: ray-token}}}
            ports:
              - {name: gcs, containerPort: 6379}
              - {name: client, containerPort: 10001}
            # KubeRay's own probes need wget and the dashboard.
            readinessProbe: &head-probe {tcpSocket: {port: 6379}, initialDelaySeconds: 15}
            livenessProbe: *head-probe
            resources:
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {node-manager-port: "6380"}
      template:
        spec:
          securityContext: {runAsNonRoot: true, fsGroup: 10001}
          volumes:
            # It lasts as long as its pod. To download only once, name a ReadWriteMany claim instead.
            - name: models
              ephemeral:
                volumeClaimTemplate:
                  spec:
                    accessModes: [ReadWriteOnce]
                    resources:
                      requests: {storage: 40Gi}
          containers:
            - name: worker
              image: duiyi:ray
              env: [*no-statistics, *mode, *token]
              volumeMounts:
                - {name: models, mountPath: /data}
              readinessProbe: &worker-probe {tcpSocket: {port: 6380}, initialDelaySeconds: 30}
              livenessProbe: *worker-probe
              resources:
                limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: 1}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: duiyi-front
spec:
  serviceName: duiyi-front
  replicas: 1
  selector:
    matchLabels: {app: duiyi-front}
  template:
    metadata:
      labels: {app: duiyi-front}
    spec:
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: duiyi
          image: duiyi:ray
          env:
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
            # A model that is named is never replaced by the small fallback.
            - {name: DUIYI_MODEL, value: tencent/Hy-MT3-1.8B}
            - {name: DUIYI_CLUSTER, value: "ray://duiyi-head-svc:10001"}
            # Until both have joined, it refuses to start and is started again.
            - {name: DUIYI_CLUSTER_WORKERS, value: "2"}
            - {name: DUIYI_API_KEY, valueFrom: {secretKeyRef: {name: duiyi, key: api-key}}}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_AUTH_TOKEN, valueFrom: {secretKeyRef: {name: duiyi, key: ray-token}}}
          ports:
            - {name: http, containerPort: 7860}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources:
            limits: {cpu: "4", memory: 8Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: duiyi-front
spec:
  selector: {app: duiyi-front}
  ports:
    - {name: http, port: 80, targetPort: http}
