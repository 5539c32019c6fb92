# First: kubectl create secret generic duiyi --from-literal=api-key=... --from-literal=redis-password=...
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: duiyi
spec:
  serviceName: duiyi-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: duiyi}
  template:
    metadata:
      labels: {app: duiyi}
    spec:
      # Kubernetes would set DUIYI_PORT for the Service of that name, and Duiyi would read it as its own setting.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: duiyi
          # Your own build of deploy/Dockerfile. With Dockerfile.cuda, also set the limit nvidia.com/gpu: 1.
          image: duiyi:cpu
          ports:
            - {name: http, containerPort: 7860}
          env:
            - name: DUIYI_API_KEY
              valueFrom:
                secretKeyRef: {name: duiyi, key: api-key}
            - name: DUIYI_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: duiyi, key: redis-password}
            - {name: DUIYI_REDIS, value: "redis://duiyi-redis:6379/0"}
            - {name: DUIYI_FIRST_REPLICA, value: "http://duiyi-home"}
            # A pod that cannot get a model that is named ends, and does not answer with the small fallback.
            - {name: DUIYI_MODEL, value: tencent/Hy-MT3-1.8B}
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          # /health waits until the model is loaded, and the first start downloads it.
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # So that the Services stop sending work before the server starts to refuse it.
            preStop:
              exec: {command: [sleep, "10"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 40Gi}
---
# Every replica: for the API. Each passes jobs, documents and glossaries on to the first.
apiVersion: v1
kind: Service
metadata:
  name: duiyi
spec:
  selector: {app: duiyi}
  ports:
    - {name: http, port: 80, targetPort: http}
---
# The first replica, which is never scaled away: for the page.
apiVersion: v1
kind: Service
metadata:
  name: duiyi-home
spec:
  selector: {statefulset.kubernetes.io/pod-name: duiyi-0}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: duiyi-pods
spec:
  clusterIP: None
  selector: {app: duiyi}
