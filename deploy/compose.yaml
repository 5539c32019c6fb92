# DUIYI_API_KEY=... GRAFANA_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# For a GPU, add: -f deploy/compose.cuda.yaml
name: duiyi

services:
  duiyi:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: duiyi:cpu
    restart: unless-stopped
    init: true
    ports: ["127.0.0.1:7860:7860"]
    environment:
      DUIYI_API_KEY: ${DUIYI_API_KEY:?choose a long random key}
      DUIYI_MODEL: ${DUIYI_MODEL:-}
      DUIYI_HF_ENDPOINT: ${DUIYI_HF_ENDPOINT:-}
      DUIYI_REDIS: redis://redis:6379/0
    volumes: ["data:/data"]
    networks: [default, cache]
    # Longer than drain_seconds.
    stop_grace_period: 50s
    cap_drop: [ALL]
    depends_on: [redis]

  redis:
    image: redis:7.2-alpine
    restart: unless-stopped
    command: [redis-server, --maxmemory, 1gb, --maxmemory-policy, allkeys-lru]
    volumes: ["redis:/data"]
    networks: [cache]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: ["./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro", "prometheus:/prometheus"]
    secrets: [duiyi_key]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/duiyi/dashboard.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    volumes:
      - ./monitoring/dashboard.json:/etc/duiyi/dashboard.json:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/duiyi.yaml:ro
      - ./monitoring/grafana-sources.yaml:/etc/grafana/provisioning/datasources/duiyi.yaml:ro
      - grafana:/var/lib/grafana

secrets:
  duiyi_key: {environment: DUIYI_API_KEY}

networks:
  cache: {internal: true}

volumes: {data: {}, redis: {}, prometheus: {}, grafana: {}}
