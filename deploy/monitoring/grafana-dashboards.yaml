apiVersion: 1
providers:
  - name: duiyi
    type: file
    options: {path: /etc/duiyi}
