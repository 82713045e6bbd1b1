# Prometheus alert rules for `uth serve`. They also fire while nothing has been published.
groups:
  - name: uth
    rules:
      - alert: UthIsNotScraped
        expr: absent(uth_store_up)
        for: 10m
        annotations:
          summary: No uth server gives metrics.
      - alert: UthStoreIsUnreadable
        expr: uth_store_up == 0
        for: 5m
        annotations:
          summary: The serving store is missing or cannot be read.
      - alert: UthServesNoMonth
        expr: uth_newest_month_age_seconds == +Inf
        for: 30m
        annotations:
          summary: No final month is published, so nobody gets a report.
      - alert: UthMonthIsOverdue
        expr: uth_expected_month_pending == 1
        for: 6h
        annotations:
          summary: The month that is due is not served. `uth status` says why.
      - alert: UthHasStoppedPublishing
        expr: uth_last_publish_age_seconds > 35 * 86400  # with a daily `uth run`, 2 days is enough
        for: 1h
        annotations:
          summary: Nothing has been published for over a month.
      - alert: UthStandingIsOld
        expr: uth_standing_age_seconds > 36 * 3600  # with `uth refresh --every 60`, 15 minutes is enough
        for: 5m
        annotations:
          summary: The standing has not moved on, so people may be shown labels that were lifted, and miss new ones.
