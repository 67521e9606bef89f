storage:
  database: ${SAMPLE_DATABASE:-data/cubbydb.db}
  encryption: { key: "${SAMPLE_KEY}" }
  retention:
    namespaces:
      sessions: { maxAge: 14d, from: seenAt }
    collections:
      audit-log/entries: { maxAge: 90d, from: at }
  quotas:
    forms: { maxRecords: 1500, maxBytes: 2MB }
