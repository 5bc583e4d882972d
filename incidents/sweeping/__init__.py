"""What a sweep has to mind besides its checks: builds, dbt's results, outages and its own size."""
