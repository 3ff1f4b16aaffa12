alert_handlers:
  group: check
  slack: {token: xoxb-canary, channel: "#data", api_url: "{{ env_var['ALERT_URL'] }}/slack/well/"}
  webhook: {url: "{{ env_var['ALERT_URL'] }}/webhook/changing/"}
