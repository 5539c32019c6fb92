# For the Prometheus Operator, in the namespace of deploy/kubernetes.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: duiyi
spec:
  selector:
    matchLabels: {app: duiyi}
  podMetricsEndpoints:
    - port: http
      interval: 10s
      authorization:
        credentials: {name: duiyi, key: api-key}
