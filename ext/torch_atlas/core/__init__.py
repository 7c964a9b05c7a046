"""Names and spellings, records, errors and limits, and the types that a feature is made of."""
