"""Labels in memory: spans, tiers, what a person has checked, schemes and word lists."""
