# Only a cache, so it has no volume.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: duiyi-redis
spec:
  selector:
    matchLabels: {app: duiyi-redis}
  template:
    metadata:
      labels: {app: duiyi-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.2-alpine
          args: [--save, "", --maxmemory, 1gb, --maxmemory-policy, allkeys-lru, --requirepass, $(REDIS_PASSWORD)]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: duiyi, key: redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          resources:
            requests: {cpu: 100m, memory: 1536Mi}
            limits: {memory: 1536Mi}
          readinessProbe:
            tcpSocket: {port: redis}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: duiyi-redis
spec:
  selector: {app: duiyi-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
