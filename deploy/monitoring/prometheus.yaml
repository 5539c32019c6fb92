global:
  scrape_interval: 10s

scrape_configs:
  - job_name: duiyi
    authorization:
      credentials_file: /run/secrets/duiyi_key
    static_configs:
      - targets: ["duiyi:7860"]
