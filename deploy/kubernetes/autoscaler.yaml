# Its metrics come from monitoring/pod-monitor.yaml and monitoring/prometheus-adapter.yaml. The fuller of the two counts.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: duiyi
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: duiyi}
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: Pods
      pods:
        metric: {name: duiyi_requests_per_second}
        target: {type: AverageValue, averageValue: "600"}
    - type: Pods
      pods:
        metric: {name: duiyi_waiting_texts}
        target: {type: AverageValue, averageValue: "50"}
  behavior:
    # A new replica takes minutes to load its model.
    scaleUp:
      policies: [{type: Pods, value: 2, periodSeconds: 180}]
    scaleDown:
      stabilizationWindowSeconds: 600
