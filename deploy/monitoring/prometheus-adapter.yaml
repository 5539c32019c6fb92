# Values for the Helm chart of prometheus-adapter, which gives the autoscaler its two metrics.
rules:
  custom:
    - seriesQuery: duiyi_requests_total{namespace!="",pod!=""}
      resources: &by-pod
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {as: duiyi_requests_per_second}
      metricsQuery: sum by (<<.GroupBy>>) (rate(<<.Series>>{<<.LabelMatchers>>}[1m]))
    # A stored job stays on its replica, so its queue is no reason for another.
    - seriesQuery: duiyi_queue_depth{namespace!="",pod!=""}
      resources: *by-pod
      name: {as: duiyi_waiting_texts}
      metricsQuery: sum by (<<.GroupBy>>) (avg_over_time(<<.Series>>{<<.LabelMatchers>>,priority="interactive"}[1m]))
