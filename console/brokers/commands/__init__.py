"""Each authorises, checks, writes as the person, writes through to the mirror and audits."""
