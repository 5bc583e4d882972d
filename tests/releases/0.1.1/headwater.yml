# What `keep.py` lives a day with. A release's folder has its own copy, which is never edited.
jobs: {lease: 30s, poll: 10s}
warehouses:
  main: {type: duckdb, path: warehouse.duckdb}
orchestrators:
  airflow: {type: airflow, url: "${AIRFLOW_URL}", version: 2, username: "${AIRFLOW_USER}", password: "${AIRFLOW_PASSWORD}"}
admins: [U0DATAHEAD]
on_call:
  data: {type: rotation, people: [U0ADSLEAD, U0DEPUTY], starts: "2025-03-10 09:00"}
domains:
  ads:
    channel: C0ADSONCALL
    on_call: on-call:data
    approvers: [U0ADSLEAD, U0DEPUTY]
    escalate_to: [U0DATAHEAD]
    approval_expires: 12h
    autonomy: L2
    timezone: Europe/Berlin
    digest: "0 15 * * *"
defaults: {every: 1h, time_column: loaded_at, window: 24h}
tables:
  analytics.raw:
    checks:
      - schema
      - unique: {columns: [id]}
      - metric: {name: rows, value: "count(*)", bucket: 1d}
  analytics.stg:
    reads: [analytics.raw]
    rerun: {job: hourly}
    checks:
      - freshness: {max_age: 12h}
      - null_rate: {column: item, max: 1%}
  analytics.fct:
    checks:
      - row_count: {min: 1000}
      - range: {column: item, min: 0, max: 500}
  analytics.gone:
    checks: [row_count: {min: 1}]
consumers:
  export: {reads: [analytics.stg], owner: U0FINANCE, deadline: "0 4 * * *"}
migrations:
  first:
    source: main
    target: main
    tables: [{source: analytics.raw, target: analytics.fct}]
